-- Every pair of numbers.
[legacy] SELECT id, ti + ti, ti + si, ti + i, ti + bi, ti + f, ti + d, ti + de, ti + wide, ti + 3, ti + 0.7 FROM edges
SELECT id, try_add(ti, ti), try_add(ti, si), try_add(ti, i), try_add(ti, bi), try_add(ti, f), try_add(ti, d), try_add(ti, de), try_add(ti, wide) FROM edges
[legacy] SELECT id, ti - ti, ti - si, ti - i, ti - bi, ti - f, ti - d, ti - de, ti - wide, ti - 3, ti - 0.7 FROM edges
SELECT id, try_subtract(ti, ti), try_subtract(ti, si), try_subtract(ti, i), try_subtract(ti, bi), try_subtract(ti, f), try_subtract(ti, d), try_subtract(ti, de), try_subtract(ti, wide) FROM edges
[legacy] SELECT id, ti * ti, ti * si, ti * i, ti * bi, ti * f, ti * d, ti * de, ti * wide, ti * 3, ti * 0.7 FROM edges
SELECT id, try_multiply(ti, ti), try_multiply(ti, si), try_multiply(ti, i), try_multiply(ti, bi), try_multiply(ti, f), try_multiply(ti, d), try_multiply(ti, de), try_multiply(ti, wide) FROM edges
[legacy] SELECT id, ti / ti, ti / si, ti / i, ti / bi, ti / f, ti / d, ti / de, ti / wide, ti / 3, ti / 0.7 FROM edges
SELECT id, try_divide(ti, ti), try_divide(ti, si), try_divide(ti, i), try_divide(ti, bi), try_divide(ti, f), try_divide(ti, d), try_divide(ti, de), try_divide(ti, wide) FROM edges
[legacy] SELECT id, ti % ti, ti % si, ti % i, ti % bi, ti % f, ti % d, ti % de, ti % wide, ti % 3, ti % 0.7 FROM edges
SELECT id, try_mod(ti, ti), try_mod(ti, si), try_mod(ti, i), try_mod(ti, bi), try_mod(ti, f), try_mod(ti, d), try_mod(ti, de), try_mod(ti, wide) FROM edges
SELECT id, ti + n, ti + f, ti + de, ti + 2, ti + 1.5, ti - n, ti - f, ti - de, ti - 2, ti - 1.5, ti * n, ti * f, ti * de, ti * 2, ti * 1.5, ti / n, ti / f, ti / de, ti / 2, ti / 1.5, ti % n, ti % f, ti % de, ti % 2, ti % 1.5 FROM edges WHERE id IN (1, 2, 3, 12)
[legacy] SELECT id, si + ti, si + si, si + i, si + bi, si + f, si + d, si + de, si + wide, si + 3, si + 0.7 FROM edges
[legacy] SELECT id, si - ti, si - si, si - i, si - bi, si - f, si - d, si - de, si - wide, si - 3, si - 0.7 FROM edges
[legacy] SELECT id, si * ti, si * si, si * i, si * bi, si * f, si * d, si * de, si * wide, si * 3, si * 0.7 FROM edges
[legacy] SELECT id, si / ti, si / si, si / i, si / bi, si / f, si / d, si / de, si / wide, si / 3, si / 0.7 FROM edges
[legacy] SELECT id, si % ti, si % si, si % i, si % bi, si % f, si % d, si % de, si % wide, si % 3, si % 0.7 FROM edges
SELECT id, si + n, si + f, si + de, si + 2, si + 1.5, si - n, si - f, si - de, si - 2, si - 1.5, si * n, si * f, si * de, si * 2, si * 1.5, si / n, si / f, si / de, si / 2, si / 1.5, si % n, si % f, si % de, si % 2, si % 1.5 FROM edges WHERE id IN (1, 2, 3, 12)
[legacy] SELECT id, i + ti, i + si, i + i, i + bi, i + f, i + d, i + de, i + wide, i + 3, i + 0.7 FROM edges
[legacy] SELECT id, i - ti, i - si, i - i, i - bi, i - f, i - d, i - de, i - wide, i - 3, i - 0.7 FROM edges
[legacy] SELECT id, i * ti, i * si, i * i, i * bi, i * f, i * d, i * de, i * wide, i * 3, i * 0.7 FROM edges
[legacy] SELECT id, i / ti, i / si, i / i, i / bi, i / f, i / d, i / de, i / wide, i / 3, i / 0.7 FROM edges
[legacy] SELECT id, i % ti, i % si, i % i, i % bi, i % f, i % d, i % de, i % wide, i % 3, i % 0.7 FROM edges
SELECT id, i + n, i + f, i + de, i + 2, i + 1.5, i - n, i - f, i - de, i - 2, i - 1.5, i * n, i * f, i * de, i * 2, i * 1.5, i / n, i / f, i / de, i / 2, i / 1.5, i % n, i % f, i % de, i % 2, i % 1.5 FROM edges WHERE id IN (1, 2, 3, 12)
[legacy] SELECT id, bi + ti, bi + si, bi + i, bi + bi, bi + f, bi + d, bi + de, bi + wide, bi + 3, bi + 0.7 FROM edges
SELECT id, try_add(bi, ti), try_add(bi, si), try_add(bi, i), try_add(bi, bi), try_add(bi, f), try_add(bi, d), try_add(bi, de), try_add(bi, wide) FROM edges
[legacy] SELECT id, bi - ti, bi - si, bi - i, bi - bi, bi - f, bi - d, bi - de, bi - wide, bi - 3, bi - 0.7 FROM edges
SELECT id, try_subtract(bi, ti), try_subtract(bi, si), try_subtract(bi, i), try_subtract(bi, bi), try_subtract(bi, f), try_subtract(bi, d), try_subtract(bi, de), try_subtract(bi, wide) FROM edges
[legacy] SELECT id, bi * ti, bi * si, bi * i, bi * bi, bi * f, bi * d, bi * de, bi * wide, bi * 3, bi * 0.7 FROM edges
SELECT id, try_multiply(bi, ti), try_multiply(bi, si), try_multiply(bi, i), try_multiply(bi, bi), try_multiply(bi, f), try_multiply(bi, d), try_multiply(bi, de), try_multiply(bi, wide) FROM edges
[legacy] SELECT id, bi / ti, bi / si, bi / i, bi / bi, bi / f, bi / d, bi / de, bi / wide, bi / 3, bi / 0.7 FROM edges
SELECT id, try_divide(bi, ti), try_divide(bi, si), try_divide(bi, i), try_divide(bi, bi), try_divide(bi, f), try_divide(bi, d), try_divide(bi, de), try_divide(bi, wide) FROM edges
[legacy] SELECT id, bi % ti, bi % si, bi % i, bi % bi, bi % f, bi % d, bi % de, bi % wide, bi % 3, bi % 0.7 FROM edges
SELECT id, try_mod(bi, ti), try_mod(bi, si), try_mod(bi, i), try_mod(bi, bi), try_mod(bi, f), try_mod(bi, d), try_mod(bi, de), try_mod(bi, wide) FROM edges
SELECT id, bi + n, bi + f, bi + de, bi + 2, bi + 1.5, bi - n, bi - f, bi - de, bi - 2, bi - 1.5, bi * n, bi * f, bi * de, bi * 2, bi * 1.5, bi / n, bi / f, bi / de, bi / 2, bi / 1.5, bi % n, bi % f, bi % de, bi % 2, bi % 1.5 FROM edges WHERE id IN (1, 2, 3, 12)
[legacy] SELECT id, f + ti, f + si, f + i, f + bi, f + f, f + d, f + de, f + wide, f + 3, f + 0.7 FROM edges
SELECT id, try_add(f, ti), try_add(f, si), try_add(f, i), try_add(f, bi), try_add(f, f), try_add(f, d), try_add(f, de), try_add(f, wide) FROM edges
[legacy] SELECT id, f - ti, f - si, f - i, f - bi, f - f, f - d, f - de, f - wide, f - 3, f - 0.7 FROM edges
SELECT id, try_subtract(f, ti), try_subtract(f, si), try_subtract(f, i), try_subtract(f, bi), try_subtract(f, f), try_subtract(f, d), try_subtract(f, de), try_subtract(f, wide) FROM edges
[legacy] SELECT id, f * ti, f * si, f * i, f * bi, f * f, f * d, f * de, f * wide, f * 3, f * 0.7 FROM edges
SELECT id, try_multiply(f, ti), try_multiply(f, si), try_multiply(f, i), try_multiply(f, bi), try_multiply(f, f), try_multiply(f, d), try_multiply(f, de), try_multiply(f, wide) FROM edges
[legacy] SELECT id, f / ti, f / si, f / i, f / bi, f / f, f / d, f / de, f / wide, f / 3, f / 0.7 FROM edges
SELECT id, try_divide(f, ti), try_divide(f, si), try_divide(f, i), try_divide(f, bi), try_divide(f, f), try_divide(f, d), try_divide(f, de), try_divide(f, wide) FROM edges
[legacy] SELECT id, f % ti, f % si, f % i, f % bi, f % f, f % d, f % de, f % wide, f % 3, f % 0.7 FROM edges
SELECT id, try_mod(f, ti), try_mod(f, si), try_mod(f, i), try_mod(f, bi), try_mod(f, f), try_mod(f, d), try_mod(f, de), try_mod(f, wide) FROM edges
SELECT id, f + n, f + f, f + de, f + 2, f + 1.5, f - n, f - f, f - de, f - 2, f - 1.5, f * n, f * f, f * de, f * 2, f * 1.5, f / n, f / f, f / de, f / 2, f / 1.5, f % n, f % f, f % de, f % 2, f % 1.5 FROM edges WHERE id IN (1, 2, 3, 12)
[legacy] SELECT id, d + ti, d + si, d + i, d + bi, d + f, d + d, d + de, d + wide, d + 3, d + 0.7 FROM edges
[legacy] SELECT id, d - ti, d - si, d - i, d - bi, d - f, d - d, d - de, d - wide, d - 3, d - 0.7 FROM edges
[legacy] SELECT id, d * ti, d * si, d * i, d * bi, d * f, d * d, d * de, d * wide, d * 3, d * 0.7 FROM edges
[legacy] SELECT id, d / ti, d / si, d / i, d / bi, d / f, d / d, d / de, d / wide, d / 3, d / 0.7 FROM edges
[legacy] SELECT id, d % ti, d % si, d % i, d % bi, d % f, d % d, d % de, d % wide, d % 3, d % 0.7 FROM edges
SELECT id, d + n, d + f, d + de, d + 2, d + 1.5, d - n, d - f, d - de, d - 2, d - 1.5, d * n, d * f, d * de, d * 2, d * 1.5, d / n, d / f, d / de, d / 2, d / 1.5, d % n, d % f, d % de, d % 2, d % 1.5 FROM edges WHERE id IN (1, 2, 3, 12)
[legacy] SELECT id, de + ti, de + si, de + i, de + bi, de + f, de + d, de + de, de + wide, de + 3, de + 0.7 FROM edges
SELECT id, try_add(de, ti), try_add(de, si), try_add(de, i), try_add(de, bi), try_add(de, f), try_add(de, d), try_add(de, de), try_add(de, wide) FROM edges
[legacy] SELECT id, de - ti, de - si, de - i, de - bi, de - f, de - d, de - de, de - wide, de - 3, de - 0.7 FROM edges
SELECT id, try_subtract(de, ti), try_subtract(de, si), try_subtract(de, i), try_subtract(de, bi), try_subtract(de, f), try_subtract(de, d), try_subtract(de, de), try_subtract(de, wide) FROM edges
[legacy] SELECT id, de * ti, de * si, de * i, de * bi, de * f, de * d, de * de, de * wide, de * 3, de * 0.7 FROM edges
SELECT id, try_multiply(de, ti), try_multiply(de, si), try_multiply(de, i), try_multiply(de, bi), try_multiply(de, f), try_multiply(de, d), try_multiply(de, de), try_multiply(de, wide) FROM edges
[legacy] SELECT id, de / ti, de / si, de / i, de / bi, de / f, de / d, de / de, de / wide, de / 3, de / 0.7 FROM edges
SELECT id, try_divide(de, ti), try_divide(de, si), try_divide(de, i), try_divide(de, bi), try_divide(de, f), try_divide(de, d), try_divide(de, de), try_divide(de, wide) FROM edges
[legacy] SELECT id, de % ti, de % si, de % i, de % bi, de % f, de % d, de % de, de % wide, de % 3, de % 0.7 FROM edges
SELECT id, try_mod(de, ti), try_mod(de, si), try_mod(de, i), try_mod(de, bi), try_mod(de, f), try_mod(de, d), try_mod(de, de), try_mod(de, wide) FROM edges
SELECT id, de + n, de + f, de + de, de + 2, de + 1.5, de - n, de - f, de - de, de - 2, de - 1.5, de * n, de * f, de * de, de * 2, de * 1.5, de / n, de / f, de / de, de / 2, de / 1.5, de % n, de % f, de % de, de % 2, de % 1.5 FROM edges WHERE id IN (1, 2, 3, 12)
[legacy] SELECT id, wide + ti, wide + si, wide + i, wide + bi, wide + f, wide + d, wide + de, wide + wide, wide + 3, wide + 0.7 FROM edges
[legacy] SELECT id, wide - ti, wide - si, wide - i, wide - bi, wide - f, wide - d, wide - de, wide - wide, wide - 3, wide - 0.7 FROM edges
[legacy] SELECT id, wide * ti, wide * si, wide * i, wide * bi, wide * f, wide * d, wide * de, wide * wide, wide * 3, wide * 0.7 FROM edges
[legacy] SELECT id, wide / ti, wide / si, wide / i, wide / bi, wide / f, wide / d, wide / de, wide / wide, wide / 3, wide / 0.7 FROM edges
[legacy] SELECT id, wide % ti, wide % si, wide % i, wide % bi, wide % f, wide % d, wide % de, wide % wide, wide % 3, wide % 0.7 FROM edges
SELECT id, wide + n, wide + f, wide + de, wide + 2, wide + 1.5, wide - n, wide - f, wide - de, wide - 2, wide - 1.5, wide * n, wide * f, wide * de, wide * 2, wide * 1.5, wide / n, wide / f, wide / de, wide / 2, wide / 1.5, wide % n, wide % f, wide % de, wide % 2, wide % 1.5 FROM edges WHERE id IN (1, 2, 3, 12)

[both]
SELECT id, ti div n, i div n, bi div 7, de div n, de div 0.3, i div de, div(i, 2), mod(i, n), wide div 3 FROM edges WHERE n <> 0 AND de <> 0
SELECT i div n, i % n, de / n, d / n, d % n FROM edges
SELECT -9223372036854775808 div -1
SELECT -2147483648 % -1, -2147483648 div -1, -9223372036854775808 % -1L
SELECT d div 2 FROM edges
SELECT NULL / 0, NULL % 0, 1 / NULL, NULL + NULL, NULL div NULL, -NULL, 1.5 + NULL, NULL * 1.5, NULL & NULL, 1 + NULL, NULL / 2.0
SELECT -ti FROM edges
SELECT -bi FROM edges
SELECT -n, -de, -d, -f, +n, negative(n), positive(de), - -n, -wide, -'1.5', +'2' FROM edges WHERE id <> 9
SELECT -wide FROM edges
SELECT ~ti, ~bi, ti & si, i | bi, i ^ n, ti ^ ti, n & 1 FROM edges
SELECT de & 1 FROM edges
SELECT '1' & 1
SELECT '1' + 1, 1.5 + '1', '1' / 2, '7' % 2, 1F + '1', 1F + 1, 1F + 1L, 1F * 1.5, 1F / 3
SELECT '1' + '1'
SELECT '1.5' + 1
SELECT '4' div 2
SELECT '1' + NULL
SELECT true + 1
SELECT array(1) + 1
SELECT wide * wide, wide / 7, wide * 1.123456789012345678901234567890, 1 / wide, wide % 0.7, wide - 1e-20BD FROM edges WHERE id NOT IN (4, 9, 10)
SELECT wide * wide FROM edges
SELECT wide + wide, wide / de, de / wide, wide * de FROM edges WHERE de <> 0 AND id <> 9
SELECT de / 3 * 3, de * de * de * de, de / de / de, de * 100L, de * 2Y, de * CAST(2 AS INT), de + (1 + 1), de * -10, (de + 1) / (de - 1) FROM edges WHERE id <= 3
SELECT 0.12345678901234567890123456789012345678 * 0.5, 0.12345678901234567890123456789012345678 / 3, 99999999999999999999999999999999999999 % 0.7, 99999999999999999999999999999999999999 - 0.5
SELECT 99999999999999999999999999999999999999 + 1
SELECT try_add(2147483647, 1), try_add('1', 2), try_divide(1, 0), try_divide('a', 2), try_mod(1, 0), try_multiply(de, NULL) FROM edges WHERE id = 1
SELECT try_divide(1 / 0, 2)
SELECT try_add(CAST('x' AS INT), 2)
SELECT ai[0], ws[1], m['a'], m.b, st.x, st['y'], array(st).x, array(st)[0].y, ai[0L], map(1, 'a')[n], map(1L, 'a')[1], (st).x FROM edges WHERE id <= 2
SELECT ai[n] FROM edges
SELECT ai[NULL], m[NULL], m[1] FROM edges
SELECT ai['0'] FROM edges WHERE id = 1
SELECT map(1, 'a')['1']
SELECT map(1, 'a')[1.5]
SELECT map(1, 'a')[1L]
SELECT st.z FROM edges
SELECT s[0] FROM edges
