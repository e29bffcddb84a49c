[both] SELECT id, abs(n), abs(f), abs(d), abs(de), abs(wide), abs('-1.5'), abs(NULL) FROM edges
[both] SELECT id, abs(ti) FROM edges
[both] SELECT id, abs(i), abs(bi), abs(si) FROM edges
SELECT CAST(abs(INTERVAL '-1-2' YEAR TO MONTH) AS STRING), sign(INTERVAL '-1' DAY)
SELECT id, sign(d), signum(de), sign(i), sign(f), sign(NULL), sign(-0.0D), e(), pi() FROM edges
[both] SELECT id, pmod(i, 7), pmod(bi, -7), pmod(ti, 3Y), pmod(de, 0.7), pmod(d, 3), pmod(f, -2F), pmod(wide, 3), pmod(de, -4), pmod(-5, k), pmod('7', 2), pmod(i, -2147483648), pmod(i + 0, -2147483647), pmod(NULL, 1) FROM edges
[both] SELECT id, pmod(i, n) FROM edges
SELECT id, sqrt(d), cbrt(d), exp(d), expm1(d), ln(d), log(d), log2(d), log10(d), log1p(d), log(k, d), log(0, 1), cbrt(27), log10(1000), log2(8) FROM edges
SELECT id, sin(d), cos(d), tan(d), cot(d), sec(d), csc(d), asin(d), acos(d), atan(d), degrees(d), radians(d) FROM edges
SELECT id, sinh(d), cosh(d), tanh(d), asinh(d), acosh(d), atanh(d), atanh(1), asinh(f), asinh(-1e10), acosh(1e200), acosh(1.0000000001D) FROM edges
SELECT id, pow(d, n), power(n, d), pow(-1, d), pow(1, d), atan2(d, n), atan2(-0.0D, -1), hypot(d, f), hypot(3, 4), hypot(1e-200, 1e-200), factorial(n), factorial(20), factorial(21) FROM edges
[both] SELECT id, sqrt(num) FROM edges
SELECT id, width_bucket(d, 0, 10, 5), width_bucket(i, 100, -100, 7), width_bucket(de, 0, 100, n), width_bucket(1, d, 5, 2), width_bucket(1, 1, 1, 1), width_bucket(INTERVAL '3' DAY, INTERVAL '0' DAY, INTERVAL '10' DAY, 10) FROM edges
SELECT id, round(d), round(d, 2), round(d, -2), round(f, 1), round(d, 30), round(d, -30), bround(d), bround(d, 2), bround(f, 1), rint(d), rint(f), round(d, NULL), round(de, NULL) FROM edges
SELECT round(2.675D, 2), round(0.285D, 2), round(1.45F, 1), round(-0.4D), bround(2.665D, 2), round(0.49999999999999994D), round(1234567890123456.5D), round(0.1D + 0.2D, 16), round(25D, -1), bround(25D, -1), CAST(round(-0.4D) AS STRING), round('1.55', 1)
SELECT id, round(de), round(de, 1), round(de, 5), round(de, -1), round(de, -8), round(de, -12), bround(de), bround(de, 1), bround(de, -2), round(wide, 3), bround(wide), round(0.5), round(0.95, 1), bround(250.0, -2) FROM edges
[both] SELECT id, round(wide, -1), round(wide, 10) FROM edges
[both] SELECT id, round(i), round(i, 2), round(i, -1), bround(si, -1), round(bi, -3), round(ti, -1), round(i, -12) FROM edges WHERE id < 9
[both] SELECT id, round(i, -1) FROM edges
[both] SELECT id, round(ti, -1), bround(bi, -1) FROM edges
SELECT id, round(d, n) FROM edges
[both] SELECT id, ceil(d), floor(d), ceiling(f), ceil(de), floor(wide), ceil(i), floor(bi), ceil('1.5'), floor(NULL), ceil(0.05), floor(12BD) FROM edges
[both] SELECT id, ceil(de, 1), floor(de, 1), ceil(de, -2), floor(de, -9), floor(i, -1), ceil(ti, 0), ceiling(wide, 4), floor(de, 5), ceil(bi, -3), ceil(0.05, 0), floor(0.05, 1) FROM edges
[both] SELECT id, ceil(d, 1), floor(f, 2) FROM edges WHERE id < 5
SELECT id, shiftleft(i, n), shiftright(i, n), shiftrightunsigned(i, n), shiftleft(bi, n), shiftright(bi, 65), shiftrightunsigned(bi, n), shiftleft(ti, 30), i << 33, i >> 1, i >>> 0 FROM edges
SELECT id, bit_count(i), bit_count(ti), bit_count(bi), bit_count(bo), bit_get(i, 31), getbit(bi, k), getbit(ti, 7), bin(i), bin(bi), bin(de) FROM edges
SELECT id, bit_get(ti, 8) FROM edges
SELECT id, bitmap_bucket_number(bi), bitmap_bit_position(bi), bitmap_bucket_number(i), bitmap_bit_position(i), bitmap_count(bin) FROM edges
[both] SELECT id, conv(num, 10, 2), conv(num, 16, -10), conv(i, 10, 36), conv(bi, 10, -16), conv(num, n, 10), conv(num, 10, n), conv('ffffffffffffffff', 16, -10), conv('-ffffffffffffffff', 16, 10), conv('-0', 10, -10), conv('-', 10, 10) FROM edges WHERE id <> 11
[both] SELECT conv('fffffffffffffffff', 16, 10)
[both] SELECT id, round(i / 3, 2), round(de * 1.175, 2), bround(de / 7, 3), round(CAST(i AS FLOAT), -2), floor(de / 10) * 10, ceil(n / 2), sign(de) * abs(de), pmod(hash(s), 8), abs(hash(s)) % 4 FROM edges WHERE id < 9
