# gallery.hst is a recording of Gallery.java on JDK 17:
#   heapsim record --precision high --sites -o gallery.hst -- java -Xmx256m Gallery
.PHONY: demo
demo: all
	$(BUILD)/heapsim compare traces/samples/gallery.hst --heap 22m --plot $(BUILD)/compare.png
	@printf '\nThe plot is %s\n' $(BUILD)/compare.png
