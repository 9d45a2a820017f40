# The one style of every plot. The colours are Okabe and Ito's, which stay apart for colour-blind
# readers.
blue = "#0072B2"; sky = "#56B4E9"; green = "#009E73"; yellow = "#F0E442"
orange = "#E69F00"; red = "#D55E00"; purple = "#CC79A7"
ink = "#222222"; grey = "#777777"; pale = "#E3E3E3"

live_colour = blue; garbage_colour = orange; waste_colour = purple; hole_colour = yellow
used_colour = sky; limit_colour = ink; oom_colour = red

# Series take these in turn; after seven the dashes differ.
array series_colour[7] = [blue, orange, green, purple, sky, red, grey]
do for [i = 1:21] {
    set linetype i linecolor rgb series_colour[(i - 1) % 7 + 1] linewidth 2 \
        dashtype 1 + (i - 1) / 7 pointtype 5 + 2 * ((i - 1) % 5)
}

set border 3 linecolor rgb grey
set tics nomirror out scale 0.5 textcolor rgb ink
set key textcolor rgb ink Left reverse samplen 2
if (!in_terminal) { set grid ytics linecolor rgb pale dashtype solid linewidth 1 }
