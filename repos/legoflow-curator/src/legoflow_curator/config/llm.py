"""The `llm_api` section of config.yaml."""

from typing import Literal

from pydantic import Field, SecretStr

from legoflow_curator.config.base import Section


class LlmApi(Section):
    cc_provider_mode: Literal["none", "native", "openai_proxy"] = "none"
    api_key: SecretStr = SecretStr("")
    api_base_url: str = ""
    anthropic_base_url: str = ""
    pr_model: str = ""
    task_model: str = ""
    cc_proxy_port: int = Field(default=4010, ge=0, le=65535)
