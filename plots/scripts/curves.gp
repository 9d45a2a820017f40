# One or two measures against heap size, above the sizes at which each policy fails.
# The columns of $seriesN: heap, whether it fails, the ends of its zone, the measures (-1 if none).
# A tuning adds goal[] and $picks: the heap in bytes, the series, and the same measures.
series(s) = sprintf("$series%d", s)
pixel = 1.0 / height_pixels
zones_top = (60 + 22 * series_count) * pixel
top = 1 - 40 * pixel
panel_height = (top - zones_top - 12 * pixel) / panel_count
is_tuned = exists("goal")
rings = !is_tuned ? "" : ', for [s = 1:series_count] $picks using ($1 / unit_bytes):'. \
    '($2 == s ? shown(column(4 + p)) : NaN) with points linetype s pointtype 6 pointsize 2'
if (is_tuned && largest_pick > largest * unit_bytes) { largest = 1.05 * largest_pick / unit_bytes }

set multiplot
set lmargin at screen 0.2; set rmargin at screen 0.975
set xrange [0.97 * smallest:1.02 * largest]
if (largest > 4 * smallest) {
    set logscale x; set xtics (); set for [e = -1:4] for [m in "1 1.5 2 3 5 7"] xtics add (m * 10.0 ** e)
}
set logscale y; set format x ""; set format y "%g"
unset key
do for [p = 1:panel_count] {
    aim = is_tuned ? goal[p] : 0
    lowest = aim > 0 && aim < least[p] ? aim : least[p]
    floor = most[p] > 0 ? 10 ** floor(log10(lowest > 0.01 ? lowest : 0.01)) : 0.01
    ceiling = 1.3 * (aim > most[p] ? aim : most[p] > floor ? most[p] : 8 * floor)
    set tmargin at screen top - (p - 1) * panel_height
    set bmargin at screen top - p * panel_height + 20 * pixel
    set yrange [floor:ceiling]; set ytics autofreq
    if (ceiling < 400 * floor) { set for [e = -2:4] for [m in "2 5"] ytics add (m * 10.0 ** e) }
    unset label; unset arrow
    if (p == 1) { set label 1 heading.(is_tuned ? " (lines: default flags; rings: tuned)" : "") at screen 0.2, 1 - 18 * pixel textcolor rgb grey }
    set ylabel y_name[p]
    if (in_terminal) { unset ylabel; set label 1 y_name[p].": ".heading at graph 0, 1.05 }
    if (aim > 0) {
        set arrow from graph 0, first aim to graph 1, first aim nohead dashtype 2 linecolor rgb ink
        set label "goal" at graph 1, first aim right offset 0, 0.6 textcolor rgb ink
    }
    shown(v) = v < 0 ? NaN : v < floor ? floor : v
    plot for [s = 1:series_count] series(s) using 1:(shown(column(4 + p))) \
            with linespoints linetype s pointsize 0.7 @rings
}

unset label; unset arrow; unset logscale y; unset grid; unset ylabel
set tmargin at screen zones_top; set bmargin at screen 60 * pixel
set label (in_terminal ? "X" : "bars").": out of memory" at screen 0.2, zones_top + 10 * pixel textcolor rgb ink
set yrange [series_count + 0.6:0.4]
set ytics () scale 0
set for [s = 1:series_count] ytics add (name[s] s)
set format x "%g"; set xlabel "heap (".size_unit.")"
set style fill solid noborder
# The marks of the sizes that survive make this strip the key as well.
if (in_terminal) { zone_style = "with points pointtype 'X'" } \
else { zone_style = ":3:4:(s - 0.33):(s + 0.33) with boxxyerror linetype s linewidth 0.5" }
plot for [s = 1:series_count] series(s) using 1:($2 > 0 ? s : NaN) @zone_style, \
    for [s = 1:series_count] series(s) using 1:($2 > 0 ? NaN : s) with points linetype s pointsize 0.7
unset multiplot
