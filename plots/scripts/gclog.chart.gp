# The panels of gclog.gp, in the form of chart.gp.
print axis("from", x_name, x_start, x_end)
print panel("Heap", y_name)
print series("before GC", used_colour, "line", "sizes", 2, 0)
print series("after GC", live_colour, "line", "sizes", 3, 0)
print series("capacity", grey, "line", "sizes", 4, 0)
print series("live set", green, "points", "measured", 2, 0)
if (is_ahead) { print series(outlook_title, oom_colour, "dashes", "outlook", 2, 0) }
if (has_failed) { print mark(outlook_title, oom_colour, "x", real(word($outlook[1], 1))) }
if (ceiling > 0) { print mark("most it can hold", limit_colour, "y", ceiling) }
if (row_count == 3) {
    print panel("After GC, by generation", y_name)
    do for [i = 1:4] { if (has(4 + i)) { print series(names[i], colours[i], "line", "sizes", 4 + i, 0) } }
}
print panel("Pauses", "ms")
do for [i = 1:4] { print series(kinds[i], marks[i], "points", kinds[i], 2, 0) }
do for [block in "sizes measured outlook young mixed full cycle"] { print data(block); eval "print $".block }
