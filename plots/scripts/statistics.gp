# Who allocates: top types and sites on the left by allocation, on the right at the peak, and below
# them object sizes and survival by age.
set multiplot layout row_count, 2 title heading
set style fill solid noborder

unset key
unset ytics
unset grid
set border 1
set format x "%g%%"
set xrange [0:*]
set yrange [bar_count - 0.4:-0.7]
array rankings[4] = ["$types", "$types_at_peak", "$sites", "$sites_at_peak"]
do for [i = 1:2 * (row_count - 1)] {
    set title (i % 2 ? "Bytes allocated" : "Bytes live at the peak").(i <= 2 ? ", by type" : ", by site")
    stats [*:*] [*:*] rankings[i] using 2 nooutput
    set xrange [0:(STATS_max > 0 ? 1.05 * STATS_max : 100)]
    plot rankings[i] using 2:1:(0):2:($1 + 0.05):($1 + (in_terminal ? 0.05 : 0.35)) with boxxyerror \
            linecolor rgb (i % 2 ? garbage_colour : live_colour) linewidth 1, \
        "" using (0):($1 - 0.22):3 with labels left textcolor rgb ink
}

set border 3
set key top right
set ytics nomirror out scale 0.5 textcolor rgb ink
if (!in_terminal) { set grid ytics linecolor rgb pale dashtype solid linewidth 1 }
set format y "%g%%"
set autoscale xfix
set xrange [*:*]

set title "Object sizes"
set xlabel "size"
set yrange [0:115]
set ytics 0, 20, 100
set key horizontal
set boxwidth 0.4
stats [*:*] [*:*] $sizes using 1 nooutput
set xrange [STATS_min - 0.1:STATS_max + 0.1]
plot $sizes using 1:(NaN):xtic(4) notitle, \
    "" using ($1 + 0.3):2 with boxes linecolor rgb green linewidth 1 title "objects", \
    "" using ($1 + 0.7):3 with boxes linecolor rgb purple linewidth 1 title "bytes"

set title "Survival by age"
set rmargin 5 # Room for the last label.
set xlabel "bytes allocated since birth"
set xrange [*:*]
plot $survival using 1:2:xtic(4) with lines linecolor rgb green linewidth 2 title "objects", \
    "" using 1:3 with lines linecolor rgb purple linewidth 2 dashtype 2 title "bytes"

unset multiplot
