from django.apps import AppConfig


class RulesConfig(AppConfig):
    name = "policies.rules"
    label = "policy_rules"
