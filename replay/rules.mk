# make install     installs the command, the recorder, libheapsim and its headers under PREFIX
# make uninstall   removes them; both honour DESTDIR
PREFIX ?= /usr/local
INSTALL_ROOT = $(DESTDIR)$(PREFIX)

# What plug-ins may include. heapsim.h needs no more than these.
PUBLIC_HEADERS = $(sort $(filter %.h,$(shell $(CC) -I. -MM -x c sim/roster.h)))
FACADE_OBJECTS := $(filter $(BUILD)/replay/library/%,$(COMMAND_OBJECTS))

# One object, so that a program gets every function that a plug-in may call.
$(BUILD)/libheapsim.a: $(LIBRARY_OBJECTS) $(FACADE_OBJECTS)
	@echo "link $@"
	@$(CC) -r -o $(BUILD)/libheapsim.o $^
	@rm -f $@ && $(AR) rcs $@ $(BUILD)/libheapsim.o

all: $(BUILD)/libheapsim.a

.PHONY: install uninstall
install: all
	@install -D -m 755 $(BUILD)/heapsim "$(INSTALL_ROOT)/bin/heapsim"
	@[ ! -f $(BUILD)/libheapsim-agent.so ] || \
		install -D -m 644 -t "$(INSTALL_ROOT)/lib/heapsim" $(BUILD)/libheapsim-agent.so
	@install -D -m 644 -t "$(INSTALL_ROOT)/lib" $(BUILD)/libheapsim.a
	@install -D -m 644 -t "$(INSTALL_ROOT)/include/heapsim" replay/library/heapsim.h
	@for header in $(PUBLIC_HEADERS); do \
		install -D -m 644 $$header "$(INSTALL_ROOT)/include/heapsim/$$header" || exit; done
	@sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@VERSION@|$(VERSION)|' -e 's|@LIBS@|$(LDLIBS)|' \
		replay/library/heapsim.pc.in | \
		install -D -m 644 /dev/stdin "$(INSTALL_ROOT)/lib/pkgconfig/heapsim.pc"
	@echo "installed under $(INSTALL_ROOT)"

uninstall:
	@rm -f "$(INSTALL_ROOT)/bin/heapsim" "$(INSTALL_ROOT)/lib/libheapsim.a" \
		"$(INSTALL_ROOT)/lib/pkgconfig/heapsim.pc"
	@rm -rf "$(INSTALL_ROOT)/include/heapsim" "$(INSTALL_ROOT)/lib/heapsim"
