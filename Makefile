# Short forms of `python tasks.py TASK`. Any Python from 3.11 will do: make PYTHON=python3.13
PYTHON ?= python3
export VENV ?= .venv
SCENARIO ?= anes96

.PHONY: run test app serve docs lint analysis bench constraints wheels

run:
	$(PYTHON) tasks.py run $(SCENARIO)

test:
	$(PYTHON) tasks.py test $(TESTS)

app:
	$(PYTHON) tasks.py app $(APP) $(FLAGS)

serve docs lint analysis bench constraints wheels:
	$(PYTHON) tasks.py $@ $(FLAGS)
