# make bench   measures every speed and memory target; `make bench ONLY=replay` runs one script
BENCHMARKS := $(filter-out %/timing.py %/programs.py,$(sort $(wildcard tests/bench/*$(ONLY)*.py)))

.PHONY: bench
bench: all
	@for script in $(BENCHMARKS); do \
		printf '\n%s\n' $$script; BUILD=$(BUILD) python3 -B $$script || exit; done
