# Draws the array-*.csv files of `crowdcal reproduce`, in the folder that holds them.
set datafile separator ","
set datafile columnheaders
set terminal pngcairo size 900,340 font "sans,10"
set border 3
set tics nomirror
set grid linetype 1 linecolor "#e4e4e4"
set linetype 1 linecolor "#0072b2" linewidth 2 pointtype 7 pointsize 0.7
set linetype 2 linecolor "#d55e00" linewidth 2 pointtype 5 pointsize 0.7
set linetype 3 linecolor "#009e73" linewidth 2 pointtype 9 pointsize 0.8

methods = "krekovic alternating svd"
columns = "rmse_d rmse_x failures"
titles = "'RMSE(D), m' 'RMSE(X) of the successes, m' 'Share of failures'"
of(method, name) = strcol("method") eq word(methods, method) ? column(name) : NaN

set output "array-noise.png"
set multiplot layout 1,3
set xlabel "SNR, dB"
set xtics 6
do for [panel = 1:3] {
  set title word(titles, panel)
  if (panel < 3) { set logscale y; unset key } else { unset logscale y; set key top right }
  plot for [m = 1:3] "array-noise.csv" using "snr_db":(of(m, word(columns, panel))) \
    with linespoints linetype m title word(methods, m)
}
unset multiplot

set output "array-missing.png"
set multiplot layout 1,3
set xlabel "Missing entries, of 30"
set xtics 2
do for [panel = 1:3] {
  set title word(titles, panel)
  if (panel < 3) { set logscale y; unset key } else { unset logscale y; set key top left reverse Left }
  plot for [snr = 12:36:12] for [m = 1:2] "array-missing.csv" \
    using "missing":(column("snr_db") == snr ? of(m, word(columns, panel)) : NaN) \
    with linespoints linetype m title (snr == 12 ? word(methods, m) : "")
}
unset multiplot

set terminal pngcairo size 620,340 font "sans,10"
set output "array-masks.png"
set title "Share of random masks"
set xlabel "Entries heard, of 30"
set key bottom right noreverse Right
plot [8:30] [0:1.02] "array-masks.csv" using "entries":"krekovic" with linespoints title "usable: krekovic", \
  "" using "entries":"alternating" with linespoints title "usable: alternating", \
  "" using "entries":"located" with linespoints title "really located"
