# Every target first installs what it needs into .venv, and again whenever the requirements change.
#
#   PYTHON=...       the interpreter for a new .venv; by default the first found that is 3.11 or later
#   TORCH_INDEX=...  the package index to take torch from. On Linux the default build carries CUDA, several GB;
#                    without an NVIDIA GPU, give the address of PyTorch's CPU index
#   ARGS=...         passed on to the command, as in: make run ARGS="--port 8600"

PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python3.14; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: run test lint pretrained install

run: $(INSTALLED)
	$(BIN)/python -m brainviz serve $(ARGS)

test: $(INSTALLED)
	$(BIN)/python -m pytest $(ARGS)

lint: $(INSTALLED)
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy

pretrained: $(INSTALLED)
	$(BIN)/python -m brainviz.pretrained $(ARGS)

install: $(INSTALLED)

$(INSTALLED): requirements.txt pyproject.toml | $(BIN)/pip
	$(if $(TORCH_INDEX),$(BIN)/python -m pip install --index-url $(TORCH_INDEX) $$(grep '^torch==' requirements.txt))
	$(BIN)/python -m pip install --requirement requirements.txt
	$(BIN)/python -m pip install --no-deps --editable .
	touch $@

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "brainviz needs Python 3.11 or later. Install it, or set PYTHON=path." >&2; exit 1; }
	$(PYTHON) -m venv .venv
