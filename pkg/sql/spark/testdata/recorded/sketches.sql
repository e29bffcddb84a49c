SELECT kll_sketch_to_string_double(kll_sketch_agg_double(weight, 8)) FROM orders WHERE id < 4
SELECT hex(kll_sketch_agg_bigint(id)) FROM range(3)
SELECT hex(kll_sketch_agg_bigint(id)) FROM range(1)
SELECT hex(kll_sketch_agg_bigint(id, 100)) FROM range(0)
SELECT hex(kll_sketch_agg_double(x)) FROM VALUES (2F), (1F), (float('nan')) t(x)
SELECT kll_sketch_agg_double(id) FROM orders
SELECT kll_sketch_agg_bigint(id, 7) FROM orders
SELECT kll_sketch_get_quantile_bigint(kll_sketch_agg_bigint(id), array(0D, 0.25D, 1D)) FROM orders
SELECT kll_sketch_get_quantile_bigint(kll_sketch_agg_bigint(id), 1.5) FROM orders
SELECT kll_sketch_get_quantile_bigint(kll_sketch_agg_bigint(id), 0.5) FROM range(0)
SELECT kll_sketch_get_rank_bigint(kll_sketch_agg_bigint(id), array(3, 100, 0)) FROM orders
SELECT hex(kll_sketch_merge_bigint(kll_sketch_agg_bigint(id), kll_sketch_agg_bigint(id + 10, 50))) FROM range(3)
SELECT kll_sketch_get_n_double(X'00')
SELECT hex(kll_merge_agg_bigint(s)) FROM (SELECT kll_sketch_agg_bigint(id) s FROM range(3))
SELECT kll_sketch_get_quantile_bigint(s, r) FROM (SELECT kll_sketch_agg_bigint(id) s FROM range(3)), VALUES (0.5D) t(r)
SELECT kll_sketch_get_n_bigint(m), kll_sketch_to_string_bigint(m), kll_sketch_get_quantile_bigint(m, array(0.1D, 0.5D)), kll_sketch_get_rank_bigint(kll_sketch_merge_bigint(m, m), 3) FROM (SELECT kll_merge_agg_bigint(s) m FROM (SELECT kll_sketch_agg_bigint(bigint(qty)) s FROM orders GROUP BY status))
SELECT kll_sketch_to_string_bigint(kll_sketch_agg_bigint(bigint(id), 50)), kll_merge_agg_bigint(binary(null)) FROM range(0)
SELECT kll_sketch_get_n_bigint(s), abs(kll_sketch_get_quantile_bigint(s, 0.5) - 5000) < 500 FROM (SELECT kll_sketch_agg_bigint(bigint(id)) s FROM range(10000))
SELECT kll_sketch_get_n_float(m), kll_sketch_to_string_float(m), kll_sketch_get_quantile_float(m, array(0.1D, 0.5D)), kll_sketch_get_rank_float(kll_sketch_merge_float(m, m), 3) FROM (SELECT kll_merge_agg_float(s) m FROM (SELECT kll_sketch_agg_float(float(qty)) s FROM orders GROUP BY status))
SELECT kll_sketch_get_n_double(m), kll_sketch_to_string_double(m), kll_sketch_get_quantile_double(m, array(0.1D, 0.5D)), kll_sketch_get_rank_double(kll_sketch_merge_double(m, m), 3) FROM (SELECT kll_merge_agg_double(s) m FROM (SELECT kll_sketch_agg_double(double(qty)) s FROM orders GROUP BY status))
SELECT kll_sketch_get_n_double(s), abs(kll_sketch_get_quantile_double(s, 0.5) - 5000) < 500 FROM (SELECT kll_sketch_agg_double(double(id)) s FROM range(10000))
SELECT hex(count_min_sketch(binary(status), 0.1d, 0.9d, -7L)), hex(count_min_sketch(cents, 0.3d, 0.99d, 3)) FROM orders
SELECT hex(count_min_sketch(column => id, epsilon => 0.5d, confidence => 0.5d, seed => 1)) FROM orders
SELECT hex(count_min_sketch(status, 0.5d, 0.5d, 1)) FROM orders
