"""Sizes of jobs and nodes, as often as two public traces have them."""

# GPUs a job: how many of 16,409 training jobs. From microsoft/elasticflow-traces (MIT), five clusters of 2021.
JOB_GPUS = {1: 12_019, 2: 254, 4: 492, 8: 3_293, 16: 195, 32: 91, 64: 65}
# The rest is from the openb trace (Apache-2.0): Weng et al., "Beware of Fragmentation", USENIX ATC 2023.
# CPU cores and GiB of memory for each GPU: how many pods with whole GPUs. These are the eight most common.
PER_GPU = {
    (11, 48): 857,
    (11, 47): 534,
    (3, 5): 470,
    (19, 63): 255,
    (10, 41): 195,
    (12, 46): 161,
    (12, 24): 158,
    (16, 57): 158,
}
# GPUs, CPU cores and GiB of memory: how many nodes. These are the five most common.
NODES = {(8, 96, 384): 549, (2, 104, 512): 387, (2, 16, 120): 107, (8, 128, 768): 39, (4, 32, 128): 28}


def draw(random, counts):
    return random.choices(list(counts), list(counts.values()))[0]
