from django import template

from clusters.workloads.priorities import priority_label

register = template.Library()
register.filter(priority_label)
