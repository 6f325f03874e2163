import pytest

from clusters.volcano.schedulers import image_version, read_scheduler


@pytest.mark.parametrize(
    ("image", "version"),
    [
        ("volcanosh/vc-scheduler:v1.15.1", (1, 15, 1)),
        ("mirror.invalid:5000/vc-scheduler:1.9.0-vendor.3@sha256:12ab", (1, 9, 0)),
        ("vc-scheduler:v1.8", (1, 8, 0)),
        ("vc-scheduler:latest", None),
        ("vc-scheduler:2024.10.1", None),
        ("mirror.invalid:5000/vc-scheduler@sha256:12ab", None),
    ],
)
def test_the_version_comes_from_the_images_tag(image, version):
    assert image_version(image) == version


@pytest.mark.parametrize(
    ("args", "mount", "items", "found"),
    [
        (["--scheduler-conf=/conf/a.conf"], {"mountPath": "/conf"}, [], ("settings", "a.conf")),
        (["--scheduler-conf", "/conf/a.conf"], {"mountPath": "/conf/"}, [], ("settings", "a.conf")),
        (["-c", "run --scheduler-conf='/conf/a.conf' 2>&1"], {"mountPath": "/conf"}, [], ("settings", "a.conf")),
        (["--scheduler-conf=/a.conf"], {"mountPath": "/a.conf", "subPath": "b"}, [], ("settings", "b")),
        (["--scheduler-conf=/conf/a"], {"mountPath": "/conf"}, [{"key": "b", "path": "a"}], ("settings", "b")),
        (["--scheduler-conf=/config/a.conf"], {"mountPath": "/conf"}, [], ("", "")),
        ([], {"mountPath": "/conf"}, [], ("", "")),
    ],
)
def test_the_config_map_is_found_by_following_the_flag(args, mount, items, found):
    container = {"name": "volcano-scheduler", "args": args, "volumeMounts": [{"name": "config", **mount}]}
    pod = {
        "containers": [{"name": "mesh-proxy"}, container],
        "volumes": [{"name": "config", "configMap": {"name": "settings", "items": items}}],
    }
    scheduler = read_scheduler({"metadata": {"namespace": "n", "name": "s"}, "spec": {"template": {"spec": pod}}})
    assert (scheduler.config_map, scheduler.config_key) == found
