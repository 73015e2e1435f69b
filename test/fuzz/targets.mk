FUZZ_TARGETS = text binary options request reply

.PHONY: fuzz fuzz-short

fuzz:
	@set -e; for target in $(FUZZ_TARGETS); do test/fuzz/run $$target -max_total_time=600; done

fuzz-short:
	@set -e; for target in $(FUZZ_TARGETS); do \
		test/fuzz/run $$target -seed=1 -runs=4000 -verbosity=0 -print_final_stats=1; done
