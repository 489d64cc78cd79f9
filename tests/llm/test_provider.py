import pytest

from legoflow_curator.config.llm import Price
from legoflow_curator.config.schema import Config
from legoflow_curator.domain.outcome import UsageError
from legoflow_curator.llm.prices import Tokens, find_price
from legoflow_curator.llm.provider import resolve_provider
from legoflow_curator.workspace import Workspace

BOTH_KEYS = {"OPENAI_API_KEY": "dummy-openai", "ANTHROPIC_API_KEY": "dummy-anthropic"}
PROXY = {"cc_provider_mode": "openai_proxy", "api_base_url": "http://127.0.0.1:1/v1", "pr_model": "writer"}


@pytest.fixture
def provider(tmp_path):
    def resolve(variables=None, **llm_api):
        config = Config.model_validate({"runtime_info": {"input": {"llm_api": llm_api}}})
        return resolve_provider(Workspace(tmp_path, config, variables or {}))

    return resolve


def test_each_mode_takes_only_its_own_variable_and_the_config_wins(provider):
    endpoint, proxied = {"OPENAI_API_BASE_URL": PROXY["api_base_url"]}, PROXY | {"api_base_url": ""}
    assert provider(BOTH_KEYS, cc_provider_mode="native").credentials.key == "dummy-anthropic"
    assert provider(BOTH_KEYS | endpoint, **proxied).credentials.key == "dummy-openai"
    assert provider({"ANTHROPIC_API_KEY": "dummy-anthropic"} | endpoint, **proxied).credentials.key == ""
    assert provider(BOTH_KEYS | endpoint, **proxied, api_key=" dummy-config\n").credentials.key == "dummy-config"


def test_anthropics_own_address_is_no_gateway(provider):
    own = BOTH_KEYS | {"ANTHROPIC_BASE_URL": "https://api.anthropic.com/"}
    assert provider(own, cc_provider_mode="native").base_url == ""
    assert provider({"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}, cc_provider_mode="native").base_url


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat01-dummy"},
        {"ANTHROPIC_AUTH_TOKEN": "sk-ant-oat01-dummy"},
        {"ANTHROPIC_API_KEY": "sk-ant-oat01-dummy", "ANTHROPIC_BASE_URL": "http://127.0.0.1:1"},
    ],
)
def test_a_config_that_rests_on_the_login_is_pointed_to_the_subagents(provider, variables):
    with pytest.raises(UsageError, match=r"login.*cc_provider_mode to none.*subagents"):
        provider(variables, cc_provider_mode="native")


def test_a_pasted_request_url_is_cut_to_its_base(provider):
    native = provider(cc_provider_mode="native", anthropic_base_url="http://127.0.0.1:1/v1/")
    proxied = provider(**PROXY | {"api_base_url": "http://127.0.0.1:1/v1/chat/completions"})
    assert (native.base_url, proxied.base_url) == ("http://127.0.0.1:1", "http://127.0.0.1:1/v1")


def test_one_named_model_serves_both_jobs(provider):
    assert provider(**PROXY).task_model == "writer"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"api_base_url": ""}, "needs an endpoint"),
        ({"api_base_url": "localhost:8000"}, "not a URL"),
        ({"api_base_url": "http://localhost:port"}, "not a URL"),
        ({"pr_model": ""}, "needs a model"),
        ({"api_key": "dummy\u2026key"}, "Paste it again"),
    ],
)
def test_unusable_settings_are_named(provider, change, message):
    with pytest.raises(UsageError, match=message):
        provider(**PROXY | change)


def test_a_configured_price_beats_the_list_and_an_unknown_model_has_none():
    mine = Price(input=1, output=10, cache_read=0.1)
    assert find_price({}, "gpt-4o").input > 0
    assert find_price({"alias": mine}, "gpt-4o", "alias") == mine
    assert find_price({}, "a-model-of-our-own") is None
    assert Tokens(10**6, 10**6, 10**6, 10**6).usage(1, mine).dollars == pytest.approx(1 + 10 + 0.1 + 1)
