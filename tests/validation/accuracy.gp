# Minimum heaps against the real JVM's. $serial, $parallel, $g1 and $cms hold rows of real,
# predicted and peak live MiB.
set terminal pngcairo size 1100,540 font "sans,11" background "white"
set multiplot layout 1,2
set logscale xy 2
set xrange [16:512]
set yrange [16:512]
set size square
set grid xtics
set key top left
set xlabel "Real minimum heap (MiB)"

array titles[2] = ["Predicted by heapsim", "Guessed from peak live bytes"]
array labels[2] = ["Predicted minimum heap (MiB)", "Peak live (MiB)"]
do for [panel = 1:2] {
    set title titles[panel]
    set ylabel labels[panel]
    plot '+' using 1:($1 * 0.92):($1 * 1.08) with filledcurves fillcolor rgb pale title "Within 8%", \
        x linecolor rgb grey linewidth 1 notitle, \
        $serial using 1:panel + 1 with points linetype 1 pointtype 6 pointsize 1.5 title "Serial", \
        $parallel using 1:panel + 1 with points linetype 2 pointtype 8 pointsize 1.5 title "Parallel", \
        $g1 using 1:panel + 1 with points linetype 3 pointtype 2 pointsize 1.2 title "G1", \
        $cms using 1:panel + 1 with points linetype 4 pointtype 4 pointsize 1.8 title "CMS"
}
unset multiplot
