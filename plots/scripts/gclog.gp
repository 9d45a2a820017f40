# A GC log: the heap and its forecast, what each generation kept, and the pauses.
# $sizes has the columns time, before, after, capacity, young, old, humongous and external.
has(column) = (int(present) >> (column - 2)) & 1
set multiplot layout row_count, 1 title heading
set xrange [x_start:x_end]
set lmargin 10
set rmargin (in_terminal ? 24 : 26)
set key at screen 1, graph 1 right top
set yrange [0:*]
set ylabel y_name

set title "Heap"
if (is_ahead && !in_terminal) {
    set object 1 rectangle from earliest, graph 0 to latest, graph 1 behind \
        fillcolor rgb oom_colour fillstyle transparent solid 0.12 noborder
}
curves = ""
if (has(3)) {
    curves = curves."$sizes using 1:2 with lines linecolor rgb used_colour linewidth 1 title 'before GC', "
    curves = curves."$sizes using 1:3 with lines linecolor rgb live_colour linewidth 1.5 title 'after GC', "
}
if (has(4)) { curves = curves."$sizes using 1:4 with steps linecolor rgb grey linewidth 1 title 'capacity', " }
if (has_measured) {
    curves = curves."$measured using 1:2 with points linecolor rgb green pointtype 7 pointsize 0.5 title 'live set', "
}
if (ceiling > 0) { curves = curves."ceiling linecolor rgb limit_colour linewidth 1 dashtype 3 title 'most it can hold', " }
if (is_ahead) { curves = curves."$outlook using 1:2 with lines linecolor rgb oom_colour dashtype 2 title outlook_title, " }
if (is_ahead && !in_terminal) {
    curves = curves."keyentry with boxes linecolor rgb oom_colour fillstyle transparent solid 0.12 noborder title 'error expected', "
}
if (has_failed) {
    curves = curves."$outlook using 1:2 with points linecolor rgb oom_colour pointtype 2 pointsize 2 title outlook_title, "
}
if (!has(3) && !has(4)) { set yrange [0:1] }
eval "plot ".curves."NaN notitle"
unset object 1

if (row_count == 3) {
    set title "After GC, by generation"
    set yrange [0:1]
    if (has(5) || has(6) || has(8)) { set autoscale ymax }
    array names[4] = ["young", "old", "humongous", "external"]
    array colours[4] = [green, blue, purple, orange]
    curves = ""
    do for [i = 1:4] {
        if (has(4 + i)) {
            curves = curves.sprintf("$sizes using 1:%d with lines linecolor rgb colours[%d] linewidth 1.5 title names[%d], ", 4 + i, i, i)
        }
    }
    eval "plot ".curves."NaN notitle"
}

set title "Pauses"
set xlabel x_name
set ylabel "ms"
array kinds[4] = ["young", "mixed", "full", "cycle"]
array counts[4] = [|$young|, |$mixed|, |$full|, |$cycle|]
array marks[4] = [sky, orange, red, grey]
curves = ""
do for [i = 1:4] {
    if (counts[i] > 0) {
        curves = curves.sprintf("$%s using 1:2 with points linecolor rgb marks[%d] pointtype %d pointsize 0.5 title kinds[%d], ", kinds[i], i, 3 + 2 * i, i)
    }
}
if (curves eq "") { set yrange [0:1] } else { set yrange [*:*]; set logscale y }
eval "plot ".curves."NaN notitle"

unset multiplot
