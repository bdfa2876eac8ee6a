# Models by capability, named as in ASSAY_MODEL. A recipe asks for one with "drafter model fast".
# Every critic asks for "reasoning" unless its recipe says otherwise.
# A capability that is not set here falls back to the role's variable, such as ASSAY_CRITIC_MODEL.

# reasoning: ollama:qwen3:14b
# fast: ollama:qwen3:4b
