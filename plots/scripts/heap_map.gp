# The address space of a dump on the left, and the sizes of its holes on the right.
set multiplot title heading
set style fill solid noborder
unset grid

array kind_colour[4] = [live_colour, garbage_colour, waste_colour, hole_colour]
array kind_name[4] = ["live", "garbage", "waste", "hole"]
map_right = in_terminal ? 0.75 : 0.74
set lmargin at screen (in_terminal ? 0.1 : 0.07)
set rmargin at screen map_right
set tmargin 3
set bmargin 3
unset border
unset xtics
set ytics scale 0
set xrange [0:column_count]
set yrange [line_count:0]
set key at screen (0.07 + map_right) / 2, character 1.5 center center horizontal maxrows 1 width 2

# A row fills its line but for a gap above it, and stacks its kinds from the bottom.
level(line, share) = line + 1 - 0.86 * share
if (|$rows| == 0) {
    plot NaN notitle
} else {
    if (in_terminal) {
        set label 1 "# live   g garbage   w waste   . hole" at graph 0, character 1
        plot $rows using (0):($1 + 0.5):3:ytic(2) with labels left notitle, \
            $captions using (0):($1 + 0.5):2 with labels left notitle
        unset label 1
    } else {
        plot $boxes using 1:3:1:2:(level($3, $4)):(level($3, $5)):(int("0x".kind_colour[$6 + 1][2:7])) \
                with boxxyerror linecolor rgb variable linewidth 1 notitle, \
            for [k = 1:4] keyentry with boxes linecolor rgb kind_colour[k] title kind_name[k], \
            $rows using (0):($1 + 0.57):ytic(2) with dots linecolor rgb "#FF000000" notitle, \
            $captions using (0):($1 + 0.68):2 with labels left textcolor rgb ink notitle, \
            for [i = 1:(|$pins| > 0)] $pins using 1:($2 + 0.3) with points pointtype 11 \
                pointsize 1.4 linecolor rgb oom_colour title "pin"
    }
}

set lmargin at screen (in_terminal ? 0.86 : 0.83)
set rmargin at screen 0.98
set tmargin 4
set bmargin 4
unset key
if (|$sizes| == 0) {
    unset ytics
    set label 1 no_holes at graph 0.5, 0.5 center textcolor rgb grey
    plot NaN
} else {
    stats [*:*] [*:*] $sizes using 1:2 nooutput
    set title (in_terminal ? "Holes" : "Holes by size, with counts") offset 0, -0.5
    set border 3
    step = STATS_max_y > 50 ? 50 : STATS_max_y > 20 ? 20 : 10
    set xtics 0, step
    set xtics nomirror out scale 0.5 textcolor rgb ink
    set format x "%g%%"
    set xlabel (in_terminal ? "of bytes" : "share of the bytes in holes")
    set xrange [0:1.45 * STATS_max_y]
    set yrange [STATS_min_x + (STATS_records > 8 ? STATS_records : 8) - 0.4:STATS_min_x - 0.6]
    thickness = in_terminal ? 0 : 0.36
    set style fill solid border linecolor rgb grey
    plot $sizes using 2:1:(0):2:($1 - thickness):($1 + thickness):ytic(3) with boxxyerror \
            linecolor rgb hole_colour linewidth 0.5, \
        "" using 2:1:4 with labels left offset 0.6, 0 textcolor rgb ink
}
unset multiplot
