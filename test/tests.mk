# Test programs, and the targets that run them. The Makefile includes this.

T := $(BUILD)/test
TEST_CFLAGS = -std=gnu11 -D_GNU_SOURCE -O2 -g -fno-optimize-sibling-calls -I. -Ilib
TEST_ABIS := $(ABIS)
CLANG ?= clang

define MPI_PROGRAMS
$(T)/libslow_network.$(1).so: test/gallery/slow_network.c test/gallery/gallery.h
	@mkdir -p $$(@D)
	$($(1)_MPICC) $$(TEST_CFLAGS) -fPIC -shared -o $$@ $$<

$(T)/%.$(1): test/gallery/%.c test/gallery/gallery.h $(T)/libslow_network.$(1).so
	$($(1)_MPICC) $$(TEST_CFLAGS) $$(if $$(filter hybrid,$$*),-fopenmp) -o $$@ $$< -L$(T) -lslow_network.$(1) -Wl,-rpath,'$$$$ORIGIN'

PROGRAMS += $(patsubst %,$(T)/%.$(1),ranks hybrid master_worker tree wavefront halo)
endef
$(foreach abi,$(TEST_ABIS),$(eval $(call MPI_PROGRAMS,$(abi))))

define THREAD_PROGRAMS
$(T)/threads.$(1) $(T)/threads.$(1).serial: test/gallery/threads.c test/gallery/gallery.h
	@mkdir -p $$(@D)
	$(2) $$(TEST_CFLAGS) -O3 $$(if $$(filter %.serial,$$@),,-fopenmp) -o $$@ $$<

PROGRAMS += $(T)/threads.$(1) $(T)/threads.$(1).serial
endef
$(eval $(call THREAD_PROGRAMS,gcc,gcc))
$(eval $(call THREAD_PROGRAMS,clang,$(CLANG)))

.PHONY: test-programs
test-programs: all $(PROGRAMS)
