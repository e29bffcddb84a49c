[both]
SELECT id, CASE WHEN bo THEN ti ELSE bi END, CASE WHEN bo THEN de WHEN n > 2 THEN i END, CASE k WHEN 1 THEN 'a' WHEN 2.0 THEN 'b' WHEN NULL THEN 'c' ELSE s END, CASE WHEN bo THEN f ELSE n END, CASE WHEN bo THEN dt ELSE ts END, CASE WHEN bo THEN NULL END, CASE WHEN bo THEN ai ELSE array(1.5) END, CASE WHEN bo THEN st END, CASE WHEN bo THEN m ELSE map() END FROM edges
SELECT CASE WHEN bo THEN n ELSE '7' END, CASE WHEN bo THEN de ELSE '7' END, CASE WHEN bo THEN dt ELSE '2024-01-01' END FROM edges
SELECT CASE WHEN bo THEN n ELSE 'none' END FROM edges
SELECT CASE WHEN bo THEN bo ELSE 'true' END FROM edges
SELECT CASE WHEN n THEN 1 END FROM edges
SELECT CASE WHEN NULL THEN 1 ELSE 2 END
SELECT CASE WHEN 'true' THEN 1 ELSE 2 END
SELECT CASE WHEN n = 0 THEN 0 ELSE 10 / n END, if(n <> 0, 10 div n, NULL), coalesce(id, 1 / 0), nvl(id, CAST(s AS INT)), CASE WHEN id > 0 THEN 1 ELSE 1 / 0 END FROM edges
SELECT CASE WHEN bo THEN st ELSE named_struct('a', 1, 'b', 'z') END FROM edges
SELECT if(bo, 1, 2.5), if(NULL, 1, 2), if(bo, NULL, NULL), if(bo, wide, bi) FROM edges
SELECT coalesce(ti, si, 0), coalesce(f, d), coalesce(NULL, NULL), coalesce(s), ifnull(k, 0.5), nvl(dt, ts), nvl2(k, s, 'none'), nvl2(k, 1, 2.5), coalesce(ai, array()), coalesce(st, named_struct('x', 0, 'y', '')) FROM edges
SELECT coalesce(k, '0'), nvl(s, 0) FROM edges WHERE id = 12
SELECT coalesce(k, dt) FROM edges
SELECT nullif(k, 1), nullif(k, 1.0), nullif(s, ''), nullif(de, 0), nullif(NULL, 1), nullif(k, NULL), nullif(k, '2'), nullif(ai, array(5)), nullifzero(n), nullifzero(d), zeroifnull(ti), zeroifnull(de), zeroifnull(NULL) FROM edges
SELECT nanvl(d, 0), nanvl(f, f), nanvl(f, d), nanvl(d, NULL), nanvl(NULL, d), nanvl(n, 1), nanvl(f, 1) FROM edges
SELECT nanvl(f, NULL) FROM edges
SELECT greatest(ti, i), least(ti, de), greatest(d, f, 0), least(d, f), greatest(s, num), least(dt, ts), greatest(bo, false), greatest(NULL, NULL), least(k, NULL), greatest(ai, array(1, 2)), least(st, named_struct('x', 1, 'y', 'b')) FROM edges
SELECT greatest(n, '1') FROM edges
SELECT greatest(n) FROM edges
SELECT greatest(m, m) FROM edges
