# Draws the dust-*.csv files of `crowdcal reproduce`, in the folder that holds them.
set datafile separator comma
set datafile columnheaders
methods = "completion in-cal acin-cal spin-cal spain-cal auto multi-hop"
colours = "#999999 #0072b2 #56b4e9 #d55e00 #e69f00 #009e73 #cc79a7"
do for [k=1:7] { set linetype k linecolor rgb word(colours, k) linewidth 2 pointtype k+3 pointsize 0.7 }
name(k) = word(methods, k)
is(k) = strcol("method") eq name(k)
only(wanted, value) = wanted ? value : NaN
size(width, height) = sprintf("set terminal pngcairo size %d,%d font ',9' noenhanced", width, height)

eval size(900, 500)
set output "dust-phase.png"
set multiplot layout 2,3
set palette defined (0 "#f7f7f7", 1 "#0072b2") maxcolors 10
set cbrange [0:1]
set xlabel "share missing"; set ylabel "share that meets a reference"
set xrange [-0.5:8.5]; set yrange [-0.5:6.5]; set tics scale 0; set xtics rotate
# Each method has these missing shares, and each of those these rendezvous shares.
set xtics ("0" 0, "0.2" 1, "0.4" 2, "0.5" 3, "0.6" 4, "0.7" 5, "0.8" 6, "0.9" 7, "0.95" 8)
set ytics ("0" 0, "0.1" 1, "0.2" 2, "0.3" 3, "0.5" 4, "0.7" 5, "0.9" 6)
do for [k=1:6] {
  set title name(k)
  plot "dust-phase.csv" using (int($0) / 7 % 9):(only(is(k), int($0) % 7)):(0.48):(0.48):"success" \
    with boxxyerror fillstyle solid noborder linecolor palette notitle
}
unset multiplot

reset
set datafile separator comma; set datafile columnheaders
set logscale y; set format y "%.0e"; set grid; set ylabel "RMSE of the gains"
set key at graph 0.5,-0.24 center top horizontal maxcolumns 3; set bmargin 7
set style fill transparent solid 0.12 noborder
# The median of each method, and its envelope.
lines(file, x, filter, list) = sprintf("plot for [k in '%s'] '%s' using '%s':(only(is(k+0) && %s, column('least'))):'most' \
  with filledcurves lt k+0 notitle, for [k in '%s'] '' using '%s':(only(is(k+0) && %s, column('median'))) \
  with linespoints lt k+0 title name(k+0)", list, file, x, filter, list, x, filter)
pair(file) = size(900, 360).sprintf("; set output '%s'; set multiplot layout 1,2", file)
six = "1 2 3 4 5 6"

eval pair("dust-sparsity.png")
set title "30% meet a reference"; set xlabel "share missing"; eval lines("dust-missing.csv", "missing", "1", six)
set title "90% missing"; set xlabel "share that meets a reference"; eval lines("dust-meeting.csv", "meeting", "1", six)
unset multiplot

eval pair("dust-field.png")
set ylabel "RMSE of the field"
do for [pixels in "visited all"] {
  set title pixels." pixels"; eval lines("dust-field.csv", "meeting", "strcol('pixels') eq pixels", six)
}
unset multiplot

eval pair("dust-datasheet.png")
set ylabel "RMSE of the gains"
do for [error in "1 1e-06"] {
  set title "datasheet off by ".error
  plot for [mu in "0 0.0001 0.01 1"] "dust-datasheet.csv" \
    using "meeting":(only(strcol("mu") eq mu && strcol("datasheet_error") eq error, column("median"))) \
    with linespoints title "mu = ".mu
}
unset multiplot

eval pair("dust-multi-hop.png")
set xlabel "share missing"
do for [snr in "inf 30"] {
  set title (snr eq "inf" ? "no noise" : snr." dB"); eval lines("dust-multi-hop.csv", "missing", "strcol('snr_db') eq snr", "7 4 6")
}
unset multiplot

eval pair("dust-noise-and-rules.png")
set title "the engine, with noise"; set xlabel "signal-to-noise ratio (dB)"; set yrange [1e-4:1e3]
eval lines("dust-noise.csv", "snr_db", "strcol('snr_db') ne 'inf'", "2 3 4 5 6")
set title "the multiplicative rules, without noise"; set xlabel "iterations"; set autoscale; set logscale x
eval lines("dust-rules.csv", "iterations", "column('lambda') != 0.5", "2 3 4 5")
unset multiplot
