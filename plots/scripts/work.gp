# GC work against heap size, above the sizes at which each policy fails.
# The columns of $seriesN: heap, work (-1 if none), whether it fails, and the ends of its zone.
series(s) = sprintf("$series%d", s)
pixel = 1.0 / height_pixels
zones_top = (60 + 22 * series_count) * pixel
floor = most > 0 ? 10 ** floor(log10(least > 0.01 ? least : 0.01)) : 0.01

set multiplot
set lmargin at screen 0.2; set rmargin at screen 0.975
set xrange [0.97 * smallest:1.02 * largest]
set tmargin at screen 1 - 40 * pixel; set bmargin at screen zones_top + 32 * pixel
set label 1 heading at screen 0.2, 1 - 18 * pixel textcolor rgb grey
set logscale y; set yrange [floor:(most > floor ? 1.3 * most : 10 * floor)]
if (most < 300 * floor) { set for [e = -2:4] for [m in "2 5"] ytics add (m * 10.0 ** e) }
set format x ""; set format y "%g"
set ylabel "bytes marked or copied per byte allocated"
if (in_terminal) { unset ylabel; set label 1 "bytes marked or copied per byte allocated: ".heading }
unset key
plot for [s = 1:series_count] series(s) using 1:($2 < 0 ? NaN : $2 < floor ? floor : $2) \
    with linespoints linetype s pointsize 0.7

unset label 1; unset logscale y; unset grid; unset ylabel
set tmargin at screen zones_top; set bmargin at screen 60 * pixel
set label (in_terminal ? "X" : "bars").": out of memory" at screen 0.2, zones_top + 10 * pixel textcolor rgb ink
set yrange [series_count + 0.6:0.4]
set ytics () scale 0
set for [s = 1:series_count] ytics add (name[s] s)
set format x "%g"; set xlabel "heap (".size_unit.")"
set style fill solid noborder
# The marks of the sizes that survive make this strip the key as well.
if (in_terminal) { zone_style = "with points pointtype 'X'" } \
else { zone_style = ":4:5:(s - 0.33):(s + 0.33) with boxxyerror linetype s linewidth 0.5" }
plot for [s = 1:series_count] series(s) using 1:($3 > 0 ? s : NaN) @zone_style, \
    for [s = 1:series_count] series(s) using 1:($3 > 0 ? NaN : s) with points linetype s pointsize 0.7
unset multiplot
