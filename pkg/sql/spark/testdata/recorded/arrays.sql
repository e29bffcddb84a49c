-- Making arrays.
SELECT id, array(n, bi), array(de, n), array(d, f), array(dt, ts), array(s, NULL), array(ai, array(1L)), array(st), array(m) FROM edges
[both] SELECT array(), array(NULL), array(array(), array(1)), array(1, '2')
SELECT array(1, true)
SELECT id, array_repeat(s, n), array_repeat(ai, 2), array_repeat(NULL, 2), array_repeat(st, k), array_repeat(1, NULL) FROM edges
[both] SELECT array_repeat('a', 2L)
[both] SELECT array_repeat('a', '2')
SELECT array_repeat('a', 2Y)
SELECT id, sequence(1, n), sequence(n, 10, 3), sequence(1Y, 3Y), sequence(1L, k), sequence(5, 1, -2), sequence(1, 1, 0), sequence(1, NULL) FROM edges
[other-error: Spark lets a Java exception through, which has no class] SELECT sequence(1, 5, -1)
[other-error: Spark lets a Java exception through, which has no class] SELECT sequence(1, 5, 0)
SELECT sequence(1.0, 5.0)
[both] SELECT sequence('1', 3)
[both] SELECT sequence('2024-01-01', '2024-01-03')
[both] SELECT sequence(DATE '2024-01-01', '2024-01-03')
SELECT sequence(126Y, 127Y), sequence(9223372036854775806, 9223372036854775807), sequence(-2147483648, 2147483647, 2147483647)
SELECT id, sequence(dt, dt + 3), sequence(dt + 2, dt), sequence(dt, dt + 100, INTERVAL 1 MONTH), sequence(dt, dt - 800, INTERVAL -1 YEAR), sequence(dt, dt + 15, INTERVAL 1 WEEK), sequence(dt, dt + 70, make_interval(0, 1, 0, 1)), sequence(dt, dt, INTERVAL 1 DAY) FROM edges
SELECT id, sequence(ts, ts + INTERVAL 2 HOURS, INTERVAL 45 MINUTES), sequence(ntz, ntz + INTERVAL 2 DAYS), sequence(ts, ts + INTERVAL 70 DAYS, INTERVAL 1 MONTH), sequence(ts, ts - INTERVAL 1 HOUR, INTERVAL -30 MINUTES) FROM edges
SELECT sequence(DATE '2024-01-01', DATE '2024-01-05', INTERVAL 36 HOURS), sequence(DATE '2024-01-01', TIMESTAMP '2024-01-02 01:00:00')
[other-error: Spark has only a numbered placeholder for a class] SELECT sequence(DATE '2024-01-01', DATE '2024-01-02', INTERVAL 1 HOUR)
[other-error: Spark lets a Java exception through, which has no class] SELECT sequence(DATE '2024-01-05', DATE '2024-01-01', INTERVAL 1 DAY)
SELECT sequence(DATE '2024-01-01', DATE '2024-01-05', 1)

-- Reading them.
[both] SELECT id, size(ai), cardinality(m), array_size(ws), size(NULL), array_size(NULL) FROM edges
SELECT size(s) FROM edges
SELECT id, try_element_at(ai, 2), try_element_at(ws, -1), try_element_at(ai, k), get(ai, 0), get(ws, n), get(ai, -1), get(ai, NULL), try_element_at(ai, 1Y) FROM edges
[both] SELECT id, element_at(ai, 2), element_at(ai, -3) FROM edges
[both] SELECT id, ai[1], ai[-1] FROM edges
[both] SELECT id, element_at(ai, 0) FROM edges
SELECT try_element_at(ai, 0) FROM edges
[both] SELECT element_at(ai, 1L) FROM edges WHERE id = 1
[both] SELECT element_at(ai, '1') FROM edges WHERE id = 1
[both] SELECT element_at(ai, NULL) FROM edges WHERE id = 1
[both] SELECT get(ai, 1L), get(ai, '1') FROM edges WHERE id = 1
SELECT id, slice(ai, 1, 2), slice(ai, 2, 10), slice(ai, -2, 1), slice(ai, -3, 5), slice(ai, 5, 1), slice(ws, 1, 0), slice(ai, k, k), slice(ai, 1, 2147483647) FROM edges
SELECT slice(ai, 0, 1) FROM edges
SELECT slice(ai, 1, -1) FROM edges
SELECT id, array_join(ws, ','), array_join(ws, '', '?'), array_join(ws, s), array_join(ws, NULL), array_join(ws, ',', NULL), array_join(array(), ',') FROM edges
[both] SELECT id, array_join(ai, '-'), array_join(array(d, 1), ' '), array_join(array(dt), '') FROM edges

-- Searching.
[both] SELECT id, array_contains(ai, 1), array_contains(ai, n), array_contains(ws, 'b'), array_contains(ai, 1.0), array_contains(ai, 2L), array_contains(array(d), double('NaN')), array_contains(array(st), named_struct('x', 2, 'y', string(NULL))), array_contains(array(ai), array(1, NULL, 2)) FROM edges
[both] SELECT array_contains(ai, '1') FROM edges
[both] SELECT array_contains(ws, 1) FROM edges
[both] SELECT array_contains(ai, NULL) FROM edges
[both] SELECT array_contains(array(dt), '2024-01-31') FROM edges
SELECT array_contains(array(), 1), array_contains(array(0.0D), -0.0D), array_contains(array(0.1F), 0.1D), array_contains(array(16777217), 16777216F)
SELECT id, array_position(ai, 2), array_position(ws, 'b'), array_position(ai, n), array_position(ai, NULL), array_position(ai, 3L), array_remove(ai, 3), array_remove(ws, 'b'), array_remove(ai, k), array_remove(ai, 1.0D) FROM edges
SELECT array_position(ai, 1.0) FROM edges
SELECT id, array_min(ai), array_max(ai), array_min(ws), array_max(ws), array_max(array(d, 1)), array_min(array(d, 1)), array_min(array(st, named_struct('x', 1, 'y', 'a'))), array_max(array(ai, array(1, 0))), array_max(array(dt, NULL)), array_min(array(bo, true)) FROM edges
SELECT array_max(array()), array_min(array(NULL))
SELECT array_max(array(m)) FROM edges

-- As sets.
SELECT id, array_distinct(ai), array_distinct(ws), array_union(ai, array(2, NULL, 9)), array_intersect(ai, array(2, NULL, 3)), array_except(ai, array(1)), array_except(ai, array(NULL, 3)), array_union(ai, array(1L)), array_union(ws, array()), arrays_overlap(ai, array(1)), arrays_overlap(ai, array(NULL, 5)), arrays_overlap(ai, array()) FROM edges
SELECT string(array_distinct(array(0.0D, -0.0D, double('NaN'), double('NaN')))), string(array_union(array(0.0D), array(-0.0D))), string(array_except(array(0.0D), array(-0.0D))), string(array_intersect(array(0.0D), array(-0.0D))), arrays_overlap(array(0.0D), array(-0.0D)), array_distinct(array(array(1, NULL), array(1, NULL), NULL, array()))
SELECT array_distinct(transform(sequence(1, 300), x -> nullif(x * 7 % 23, 5))), array_except(sequence(150, 1), sequence(3, 148)), array_intersect(sequence(150, 1), sequence(140, 400))
SELECT id, array_distinct(array(st, st, named_struct('x', 1, 'y', 'a'))), arrays_overlap(array(st), array(named_struct('x', 2, 'y', string(NULL)))) FROM edges
[both] SELECT array_union(ai, ws) FROM edges WHERE id = 8
[both] SELECT array_union(array(1), array(1.5))
[both] SELECT array_except(array(1, 2), array(1.0D))
SELECT array_union(ai, NULL) FROM edges

-- Changing them.
SELECT id, array_append(ai, n), array_append(ws, NULL), array_prepend(ai, n), array_prepend(ws, s), array_append(ai, 1L), array_append(array(), s), array_compact(ai), array_compact(ws), reverse(ai), concat(ai, array(1L), ai), ws || array('z') FROM edges
[both] SELECT array_append(ws, 1) FROM edges
[both] SELECT array_append(ai, 1.5) FROM edges WHERE id = 1
[both] SELECT array_prepend(ai, 1.5) FROM edges WHERE id = 1
SELECT id, array_insert(ai, 1, 9), array_insert(ai, 3, NULL), array_insert(ai, 6, 9), array_insert(ai, -1, 9), array_insert(ai, -3, 9), array_insert(ai, -6, 9), array_insert(ws, k, s) FROM edges
SELECT array_insert(ai, 0, 1) FROM edges
SELECT id, flatten(array(ai, array(0), ai)), flatten(array(array(ws))), flatten(array(array())), arrays_zip(ai, ws), arrays_zip(ai, array(1), e.ws), arrays_zip(array(st).x) FROM edges e
SELECT flatten(ai) FROM edges
SELECT id, sort_array(ai), sort_array(ai, false), sort_array(ws), array_sort(ai), array_sort(ws), sort_array(array(d, 0, NULL)), sort_array(array(st, named_struct('x', 1, 'y', string(NULL)), NULL)), sort_array(array(ai, array(1), array(1, 0)), false), array_sort(array(st, named_struct('x', 1, 'y', 'a'))) FROM edges
SELECT id, sort_array(ai, bo) FROM edges
SELECT sort_array(array()), sort_array(array(NULL, NULL)), array_distinct(array()), array_compact(array(NULL)), slice(array(), 1, 1)
SELECT sort_array(array(m)) FROM edges
SELECT id, sort_array(shuffle(ai)) FROM edges

-- A bare NULL for the array.
SELECT array_distinct(NULL), array_max(NULL), array_compact(NULL), sort_array(NULL), slice(NULL, 1, 1), arrays_zip(NULL), sort_array(array(1), NULL)
SELECT get(NULL, 1)
SELECT array_sort(NULL)
SELECT flatten(NULL)
[refused: a seed is not supported] SELECT shuffle(array(1, 2, 3), 7)

-- Long arrays.
SELECT size(array_union(a, a)), size(array_intersect(a, reverse(a))), array_except(a, slice(a, 3, size(a))), array_distinct(transform(a, x -> x % 3)), size(zip_with(reverse(a), a, (x, y) -> x)) FROM (SELECT sequence(1, 20000 + id) AS a FROM edges WHERE id < 3)

-- Arguments that Spark does not cast.
SELECT array_join(ws, 1) FROM edges
SELECT array_join(ai, ',', 0) FROM edges
SELECT array_position(array(), NULL)
SELECT array_contains(array(), m) FROM edges
