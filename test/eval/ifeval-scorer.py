"""Scores outputs with IFEval's published checker: strict, and by prompt.

    python3 test/eval/ifeval-scorer.py FOLDER

FOLDER is an unpacked lm-eval wheel. The checker needs nltk, langdetect, immutabledict and packaging.
"""

import json
import random
import re
import sys
import types
from pathlib import Path

import langdetect
import nltk

# Empty parents, so that the checker loads without the rest of lm-eval and its dependencies.
for name in ("lm_eval", "lm_eval.tasks"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [str(Path(sys.argv[1], *name.split(".")))]
nltk.download = lambda *_: False
sys.stdout, verdicts = sys.stderr, sys.stdout

from lm_eval.tasks.ifeval import instructions_util, utils  # noqa: E402

# Patterns stand in for nltk's punkt data, which is a separate download.
instructions_util.count_sentences = lambda text: sum(
    1 for part in re.split(r"(?<=[.!?])[\"')\]]*\s+", text) if part.strip()
)
nltk.word_tokenize = lambda text: re.findall(r"\w+(?:-\w+)*|[^\w\s]", text)
langdetect.DetectorFactory.seed = 0

for line in sys.stdin:
    answer = json.loads(line)
    # The checker replaces an argument that it dislikes with a random one.
    random.seed(0)
    example = utils.InputExample(key=0, prompt=answer["goal"], **answer["expected"])
    result = utils.test_instruction_following_strict(example, answer["output"])
    print(json.dumps(result.follow_all_instructions), file=verdicts)
