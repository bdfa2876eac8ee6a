#!/bin/sh
# Makes the passes of docs/quality.md, on a running Ollama. Run it again to resume: every call is kept in WORK.
#   test/eval/measure.sh DATA WORK ifeval|code|critic [OPTIONS OF assay eval]
set -eu
[ $# -ge 3 ] || { echo "Usage: $0 DATA WORK ifeval|code|critic [options]" >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
data=$(cd "$1" && pwd)
mkdir -p "$2" && cd "$2"
pass=$3
shift 3

import_model() {
  hub=${HF_ENDPOINT:-https://huggingface.co}/HuggingFaceTB/SmolLM2-360M-Instruct/resolve
  for file in config.json generation_config.json tokenizer.json tokenizer_config.json special_tokens_map.json model.safetensors; do
    [ -f "model/$file" ] && continue
    curl -fsSL --create-dirs -o model/part "$hub/a10cc1512eabd3dde888204e902eca88bddb4951/$file"
    mv model/part "model/$file"
  done
  cp "$here/Modelfile" .
  ollama create smollm2-360m -q q8_0
}

prepare_ifeval() {
  node "$here/ifeval.mjs" "$data/ifeval.jsonl" > ifeval.jsonl
  [ -d checker ] && return
  python3 -m venv venv
  venv/bin/pip -q install nltk langdetect immutabledict packaging
  venv/bin/pip -q download --no-deps lm-eval==0.4.13
  python3 -m zipfile -e lm_eval-0.4.13-*.whl checker
}

scorer="venv/bin/python '$here/ifeval-scorer.py' checker"
case $pass in
  ifeval) prepare_ifeval; set -- ifeval.jsonl --scorer "$scorer" --sample 100 --ignore-critic "$@" ;;
  critic) prepare_ifeval; set -- ifeval.jsonl --scorer "$scorer" --sample 100 --ignore-checks --baselines none "$@" ;;
  code)
    node "$here/humanevalpack.mjs" "$data/humanevalpack-js.jsonl" tasks
    set -- tasks/humanevalpack.jsonl --ignore-critic "$@"
    ;;
  *) echo "There is no pass \"$pass\". Use ifeval, code or critic." >&2; exit 2 ;;
esac

if [ -z "${ASSAY_MODEL:-}" ]; then
  models=$(ollama list)
  case $models in *smollm2-360m:*) ;; *) import_model ;; esac
  export ASSAY_MODEL=ollama:smollm2-360m
fi
exec node "$here/../../bin/assay.mjs" eval --max-reply 500 --cache calls.jsonl --out "$pass.eval" "$@"
