# make validate         scores every prediction against real VMs, and fails on a miss
# make validate-quick   does that for a few rows of every kind, in about three minutes
# make accuracy         writes the scores into docs/accuracy.md
VALIDATE = python3 -B tests/validation/validate.py --heapsim $(BUILD)/heapsim

.PHONY: validate validate-quick accuracy validate-self
validate: all validate-self
	@$(VALIDATE)

validate-quick: all validate-self
	@$(VALIDATE) --quick

accuracy: all
	@$(VALIDATE) --publish

validate-self:
	@python3 -B tests/validation/self_test.py
