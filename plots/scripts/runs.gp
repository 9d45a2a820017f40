# Replays over time, a panel each. The columns of $runN:
x = 1; live = 2; used = 3; committed = 4; free = 5; largest = 6; waste = 7; fragmentation = 8
young = 9; full = 10; first_space = 11

pixel = 1.0 / height_pixels
head = in_terminal ? 45 * pixel : 55 * pixel
foot = in_terminal ? 50 * pixel : 55 * pixel
pitch = (1 - head - foot) / panel_count
right_edge = view eq "spaces" && has_ages ? 0.66 : view eq "heap" ? 0.975 : 0.84
if (view eq "fragmentation") { right_edge = 0.925 }

channel(colour, index) = int("0x".colour[2 * index:2 * index + 1])
blend(index) = 255 + column(3) * (channel(live_colour, index) - 255) \
    + column(4) * (channel(garbage_colour, index) - 255) \
    + column(5) * (channel(waste_colour, index) - 255)

set multiplot
set style fill solid noborder
do for [p = 1:panel_count] {
    run = sprintf("$run%d", p)
    top = 1 - head - (p - 1) * pitch - 26 * pixel
    bottom = 1 - head - p * pitch + 8 * pixel
    set lmargin at screen 0.075; set rmargin at screen right_edge
    set tmargin at screen top; set bmargin at screen bottom
    unset label; unset arrow
    if (p == 1) { set label heading at screen 0.075, 1 - 16 * pixel textcolor rgb grey }
    set label caption[p] at screen 0.075, top + 13 * pixel textcolor rgb ink
    set xrange [0:x_end]; set yrange [0:1.14 * size_top]
    set xtics autofreq; set ytics autofreq; set format y "%g"
    set ylabel size_unit
    if (p == panel_count) { set format x "%g"; set xlabel x_name." (".x_unit.")" } \
    else { set format x ""; unset xlabel }
    if (p == 1) { set key at screen 0.975, 1 - 30 * pixel right top horizontal maxrows 1 width (view eq "fragmentation" ? -3 : 1) } \
    else { unset key }
    if (oom_x[p] == oom_x[p]) {
        is_late = oom_x[p] > 0.72 * x_end
        set arrow from oom_x[p], graph 0 to oom_x[p], graph 1 nohead front \
            linecolor rgb oom_colour linewidth 2.5
        oom_text = "OutOfMemoryError (".cause[p].")"
        if (is_late) { set label oom_text at oom_x[p], graph 1 right offset -0.7, 0.8 front textcolor rgb oom_colour } \
        else { set label oom_text at oom_x[p], graph 0.5 left offset 0.7, 0 front textcolor rgb oom_colour }
    }

    if (view eq "heap" && in_terminal) {
        plot run using x:used with points pointtype "." title "used", \
            "" using x:live with points pointtype "#" title "live", \
            limit[p] with points pointtype "=" title "limit", \
            "" using x:(column(full) > 0 ? 1.1 * size_top : NaN) with points pointtype "F" title "full GC"
    }
    if (view eq "heap" && !in_terminal) {
        plot run using x:used with filledcurves y=0 linecolor rgb used_colour title "used", \
            "" using x:live with filledcurves y=0 linecolor rgb live_colour title "live", \
            limit[p] with lines linecolor rgb limit_colour linewidth 1.5 dashtype 2 title "limit", \
            run using x:(column(young) > 0 ? 1.045 * size_top : NaN) with points pointtype 7 pointsize 0.4 \
                linewidth 1 linecolor rgb green title "young GC", \
            "" using x:(column(full) > 0 ? 1.1 * size_top : NaN) with points pointtype 11 pointsize 0.8 \
                linewidth 1 linecolor rgb orange title "full GC"
    }
    if (view eq "fragmentation") {
        set y2range [0:114]; set y2tics 0, 25, 100 nomirror; set format y2 "%g%%"; set border 11
        plot run using x:free with filledcurves y=0 linecolor rgb hole_colour title "free", \
            "" using x:largest with filledcurves y=0 linecolor rgb used_colour title "largest ranges", \
            "" using x:waste with lines linecolor rgb waste_colour linewidth 2 title "waste", \
            "" using x:fragmentation axes x1y2 with lines linecolor rgb ink linewidth 1.2 \
                title "fragmentation (right)"
    }
    if (view eq "spaces") {
        set key at screen right_edge + 0.005, top left top vertical maxrows 9
        plot for [s = space_count[p]:1:-1] run using x:(column(first_space + s - 1)) \
                with filledcurves y=0 linetype s title space[(p - 1) * max_spaces + s], \
            limit[p] with lines linecolor rgb limit_colour linewidth 1.5 dashtype 2 title "limit"
        ages = sprintf("$ages%d", p)
        stats [*:*] [*:*] ages using 2 nooutput
        if (STATS_max > 0) {
            unset label; unset arrow; unset key; unset ylabel
            set lmargin at screen 0.84; set rmargin at screen 0.985
            set bmargin at screen bottom + (p < panel_count ? 20 * pixel : 0)
            set label "survivors by age" at screen 0.84, top + 13 * pixel textcolor rgb ink
            set xrange [0.3:15.7]; set yrange [0:*]; set xtics (1, 5, 10, 15)
            set format x "%g"; set format y "%g%%"; unset xlabel; set boxwidth 0.8
            plot ages using 1:2 with boxes linecolor rgb green linewidth 1
        }
    }
    if (view eq "addresses") {
        cells = sprintf("$cells%d", p); bands = sprintf("$bands%d", p)
        stats [*:*] [*:*] bands using 2 nooutput
        set yrange [0:STATS_max]; set ylabel "address, spaces stacked (".size_unit.")"
        unset grid; set clip two
        set y2range [0:STATS_max]; set y2tics () nomirror scale 0
        if (in_terminal) {
            plot cells using 1:($4 > 0.5 ? $2 : NaN) with points pointtype "." title "garbage", \
                "" using 1:($3 > 0.5 ? $2 : NaN) with points pointtype "#" title "live", \
                bands using (0):(($1 + $2) / 2):y2tic(3) axes x1y2 with dots notitle
        } else {
            plot cells using 1:2:(blend(1)):(blend(2)):(blend(3)) with rgbimage notitle, \
                bands using (0):2:(x_end):(0) with vectors nohead linecolor rgb ink linewidth 1 notitle, \
                "" using (0):(($1 + $2) / 2):y2tic(3) axes x1y2 with dots linecolor rgb ink notitle, \
                keyentry with boxes linecolor rgb live_colour title "live", \
                keyentry with boxes linecolor rgb garbage_colour title "garbage", \
                keyentry with boxes linecolor rgb waste_colour title "waste", \
                keyentry with boxes fillstyle empty linecolor rgb grey linewidth 1 title "free"
        }
    }
}
unset multiplot
