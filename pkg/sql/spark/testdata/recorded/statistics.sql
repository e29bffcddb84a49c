-- Collecting. Spark leaves the order open, so these sort.
SELECT k, sort_array(collect_list(n)), sort_array(array_agg(s)), sort_array(collect_set(bo)), sort_array(collect_list(DISTINCT bo)), sort_array(collect_set(st)), sort_array(collect_set(ai)), size(collect_list(m)), sort_array(collect_list(n) FILTER (WHERE n > 2)) FROM edges GROUP BY k
SELECT collect_list(n), collect_set(s), collect_list(NULL), listagg(s), max_by(n, k), median(n), percentile(n, array(0.5)), percentile_approx(n, array(0.5)), mode(n), approx_count_distinct(n), corr(n, k), regr_count(n, k), skewness(n), bit_and(n) FROM edges WHERE id = 0
SELECT id, collect_list(i) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 1 PRECEDING), sort_array(collect_set(k) OVER (ORDER BY id)), listagg(num, '|') OVER (ORDER BY id ROWS 1 PRECEDING) FROM edges
SELECT collect_list(n) FROM (SELECT n FROM edges ORDER BY n DESC)
SELECT k, collect_list(n), listagg(num, ','), first(n), last(n) FROM (SELECT * FROM edges ORDER BY n DESC) GROUP BY k
SELECT collect_set(m) FROM edges
SELECT size(collect_set(v)) FROM VALUES (0.0D), (-0.0D), (double('NaN')), (double('NaN')) t(v)
SELECT k, listagg(num, ',') WITHIN GROUP (ORDER BY n DESC), string_agg(n) WITHIN GROUP (ORDER BY bo, id), listagg(DISTINCT string(bo), '/') WITHIN GROUP (ORDER BY string(bo)), listagg(d, NULL) WITHIN GROUP (ORDER BY id) FROM edges GROUP BY k
SELECT listagg(bin, X'00') WITHIN GROUP (ORDER BY id) FROM edges
SELECT listagg(s, num) FROM edges
SELECT listagg(DISTINCT s) WITHIN GROUP (ORDER BY id) FROM edges
SELECT k, max_by(s, n), min_by(i, n), max_by(ai, dt), min_by(m, id), max_by(id, d), min_by(id, struct(bo, n)), max_by(id, array(i, id)), max_by(n, NULL) FROM edges GROUP BY k
SELECT max_by(n, m) FROM edges
SELECT mode(k), mode(bo), mode(k, true), mode(n, true), mode() WITHIN GROUP (ORDER BY n), mode() WITHIN GROUP (ORDER BY s DESC), mode(st), mode(dt, true), mode(k, false) FROM edges
SELECT k, bit_and(ti), bit_or(si), bit_xor(bi), bit_xor(DISTINCT k), bit_or(NULL) FROM edges GROUP BY k
SELECT bit_or(d) FROM edges

-- Percentiles.
SELECT k, median(n), median(de), median(bi), percentile(i, 0.3), percentile(wide, array(0, 0.75, 1)), percentile(DISTINCT length(s), 0.5), percentile(f, 0.5), percentile(d, 0.9), percentile(n, 0.4, id) FROM edges GROUP BY k
SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY n), percentile_cont(0.3) WITHIN GROUP (ORDER BY de DESC), percentile_disc(0.3) WITHIN GROUP (ORDER BY n), percentile_disc(0.3) WITHIN GROUP (ORDER BY n DESC), percentile_disc(0) WITHIN GROUP (ORDER BY i), percentile_disc(1) WITHIN GROUP (ORDER BY i), percentile_disc(array(0.1, 0.5, 0.7)) WITHIN GROUP (ORDER BY i), percentile_cont(0.5) WITHIN GROUP (ORDER BY n) FILTER (WHERE bo) FROM edges
SELECT id, median(n) OVER (PARTITION BY k), percentile(n, 0.25) OVER (ORDER BY id), percentile_cont(0.25) WITHIN GROUP (ORDER BY n) OVER (PARTITION BY k), percentile_approx(n, 0.25) OVER (ORDER BY id ROWS 3 PRECEDING) FROM edges
SELECT median(n) OVER (ORDER BY id) FROM edges
SELECT string(median(ts - dt)), string(percentile(make_ym_interval(n), 0.33)), string(percentile_approx(dt - DATE '2000-01-01', 0.5)) FROM edges
SELECT median(num), percentile(n, '0.5'), percentile_approx(num, 0.5), median(NULL) FROM edges WHERE id < 5
SELECT median(dt) FROM edges
SELECT percentile(n, 1.5) FROM edges
SELECT percentile(n, NULL) FROM edges
SELECT percentile(n, d) FROM edges
SELECT percentile(n, 0.5, n) FROM edges
SELECT percentile_cont(0.5) FROM edges
SELECT k, percentile_approx(n, 0.5), approx_percentile(de, array(0, 0.1, 0.5, 0.99, 1)), percentile_approx(dt, 0.5), percentile_approx(ts, 0.7), percentile_approx(ntz, 0.2), percentile_approx(f, 0.5), percentile_approx(bi, 0.9), percentile_approx(ti, 0.5, 100) FROM edges GROUP BY k
SELECT id % 7, percentile_approx(id * 37 % 1009, array(0.00005, 0.01, 0.1, 0.25, 0.5, 0.9, 0.99995)), percentile_approx(id, 0.3, 1000000) FROM range(3000) GROUP BY 1
SELECT percentile_approx(id, array(0.1, 0.5, 0.77)) FROM range(4999)
SELECT percentile_approx(id * 7919 % 10007, array(0.1, 0.5, 0.77)), percentile_approx(id, 0.5, 100) FROM range(30000)
SELECT n, percentile_approx(v, array(0.05, 0.3, 0.5, 0.9), 10), percentile_approx(v, 0.5, 2), percentile_approx(v, 0.71, 100) FROM (SELECT id * id + 1 AS n FROM range(30)) LATERAL VIEW explode(sequence(1, n)) AS v GROUP BY n
SELECT percentile_approx(n, 0.5, 0) FROM edges

-- Counting approximately.
SELECT k, approx_count_distinct(n), approx_count_distinct(s), approx_count_distinct(de), approx_count_distinct(d, 0.01), approx_count_distinct(st), approx_count_distinct(ts) FROM edges GROUP BY k
SELECT approx_count_distinct(id % 30), approx_count_distinct(id % 100), approx_count_distinct(id % 300), approx_count_distinct(id, 0.01), approx_count_distinct(string(id % 200)) FROM range(5000)
SELECT n, approx_count_distinct(v), approx_count_distinct(v, 0.1), approx_count_distinct(v, 0.3) FROM (SELECT id * 97 + 20 AS n FROM range(30)) LATERAL VIEW explode(sequence(1, n)) AS v GROUP BY n
SELECT approx_count_distinct(id), approx_count_distinct(string(id)) FROM range(20000)
SELECT id, approx_count_distinct(k) OVER (ORDER BY id) FROM edges
SELECT approx_count_distinct(n, 0.5) FROM edges

-- Moments and regression.
SELECT k, covar_pop(n, id), covar_samp(n, ti), skewness(n), kurtosis(ti), regr_count(n, si), regr_avgx(n, si), regr_avgy(de, si), regr_sxx(n, si), regr_sxy(n, si), regr_syy(n, si), regr_slope(n, si), regr_intercept(n, si), regr_r2(n, si) FROM edges GROUP BY k
SELECT k, corr(n, id), corr(de, ti) FROM edges GROUP BY k
SELECT corr(n, id), covar_samp(n, id), covar_pop(n, id), skewness(n), kurtosis(n), regr_slope(n, id), regr_r2(n, id), regr_sxx(n, id), regr_intercept(n, id) FROM edges WHERE id = 1
[both] SELECT corr(n, 1) FROM edges
SELECT regr_r2(1, n), regr_r2(n, 1), regr_slope(n, 1), regr_intercept(n, 1), skewness(0.1D), kurtosis(7) FROM edges
SELECT covar_pop(d, n), skewness(d), corr(d, n), regr_slope(d, n), regr_sxx(n, d) FROM edges WHERE id < 11
SELECT skewness(1e9 + n), kurtosis(1e9 + n) BETWEEN -1 AND 0, round(corr(1e9 + n, id), 6) FROM edges WHERE id IN (1, 2, 3, 4, 5)
SELECT id, round(skewness(n) OVER (ORDER BY id), 9), round(corr(n, id) OVER (ORDER BY id ROWS 3 PRECEDING), 9) FROM edges
