EXTENSION = dtree
EXTVERSION = 0.2.0

# The source directory, which is not the current one in a VPATH build.
ROOT := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
SOURCES := $(sort $(patsubst $(ROOT)/%,%,$(wildcard $(addprefix $(ROOT)/src/,*/*.c */*/*.c */*/*/*.c))))

MODULE_big = dtree
OBJS = $(SOURCES:.c=.o)
DATA = $(patsubst $(ROOT)/%,%,$(sort $(wildcard $(ROOT)/sql/dtree--*--*.sql)))
DATA_built = sql/dtree--$(EXTVERSION).sql
REGRESS = $(filter-out dtree--%,$(basename $(notdir $(sort $(wildcard $(ROOT)/sql/*.sql)))))
REGRESS_OPTS = --load-extension=dtree --encoding=UTF8 --no-locale
REGRESS_PREP = test/data test/models test/passes
EXTRA_CLEAN = $(OBJS:.o=.d) build

# Fused multiply-adds would make a model depend on the compiler and the CPU.
FLOAT_CFLAGS = -ffp-contract=off -fno-math-errno

PG_CPPFLAGS = -I$(ROOT)/src $(if $(ASSERTIONS),-DDT_ASSERTIONS)
PG_CFLAGS = -std=gnu11 -pthread $(FLOAT_CFLAGS) -Wno-declaration-after-statement
PG_CFLAGS += $(if $(WERROR),-Werror)

# Otherwise the speed of a hot loop changes with the size of whatever is linked before it.
PG_CFLAGS += -falign-functions=64

# A server built by gcc passes on options and attributes that clang lacks.
CLANG_CFLAGS = -Wno-ignored-attributes -Wno-ignored-optimization-argument \
	-Wno-unknown-warning-option -Wno-compound-token-split-by-macro
PG_CFLAGS += $(if $(findstring clang,$(CC)),$(CLANG_CFLAGS))

SHLIB_LINK = -pthread -lm

PG_CONFIG ?= pg_config
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))

ifneq ($(PGXS),)
include $(PGXS)
else
# "make demo" and "make test" must still work, since they install PostgreSQL.
all install installcheck:
	$(error "$(PG_CONFIG)" names no PostgreSQL with server headers; see docs/install.md)
endif

# Take only sources from the source directory: its objects may be for another server.
override VPATH =
vpath %.c $(ROOT)
vpath %.control $(ROOT)

override BITCODE_CFLAGS += -std=gnu11 $(FLOAT_CFLAGS)

src/engine/%.o: override CFLAGS += -O3

# PostgreSQL 15's macros do not mark SQL functions as exported, so src/pg cannot be hidden too.
src/engine/%.o src/render/%.o: override CFLAGS += -fvisibility=hidden

$(OBJS): override CFLAGS += -MMD -MP
$(OBJS): $(ROOT)/Makefile | $(sort $(dir $(OBJS)))
$(OBJS:.o=.bc): %.bc: %.o
-include $(OBJS:.o=.d)

$(DATA_built): $(sort $(wildcard $(ROOT)/sql/install/*.sql)) | sql/
	cat $^ > $@

# These exist already, except in a VPATH build.
sql/ test/ $(sort $(dir $(OBJS))):
	mkdir -p $@
$(REGRESS_PREP): | test/
	test -e $@ || ln -s $(abspath $(ROOT))/$@ $@

# The targets below need no installed extension, and run from the source directory.

export PG_CONFIG WERROR

.PHONY: demo test test-sql test-sql-sanitize test-sql-valgrind test-docs test-tap test-packaging
.PHONY: lint dist deb

demo:
	@scripts/setup demo
	@scripts/with-server scripts/demo

test:
	@scripts/setup test
	@$(MAKE) --no-print-directory --keep-going -j1 test-engine test-sql test-docs test-tap

test-sql:
	@scripts/regress

test-sql-sanitize:
	@test/checked.sh sanitize

test-sql-valgrind:
	@test/checked.sh valgrind

test-docs:
	@ASSERTIONS=1 scripts/with-server test/docs.sh

test-tap:
	@scripts/tap

test-packaging:
	@test/packaging.sh

lint:
	@scripts/lint

ARCHIVE = $(EXTENSION)-$(EXTVERSION)

dist:
	@mkdir -p build
	@git archive --prefix=$(ARCHIVE)/ --output=build/$(ARCHIVE).zip HEAD
	@echo "$$PWD/build/$(ARCHIVE).zip"

deb:
	@scripts/deb $(EXTVERSION)

include $(wildcard test/*/*.mk bench/*.mk)
