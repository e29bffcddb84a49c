-- Orders have 11 mixed columns. A customer has five on average, and the notes hold commas, quotes and NULL.
CREATE VIEW orders AS SELECT
  1000000 + i AS order_id,
  1 + dice(i, 1, greatest(getvariable('rows') // 5, 1)) AS customer_id,
  concat('ord-', left(md5(i::VARCHAR), 16)) AS reference,
  pick(i, 2, ['placed', 'paid', 'paid', 'shipped', 'shipped', 'delivered', 'delivered', 'returned']) AS status,
  pick(i, 3, ['Germany', 'France', 'India', 'Brazil', 'Japan', 'Canada', 'Kenya', 'Spain', 'Türkiye', 'Norway',
              'United States', 'New Zealand']) AS country,
  concat(pick(i, 4, ['Kettle', 'Lamp', 'Chair', 'Cable', 'Notebook']), ' model ', dice(i, 5, 1000)) AS product,
  (1 + dice(i, 6, 20))::INTEGER AS quantity,
  CASE WHEN dice(i, 7, 50) > 0 THEN ((99 + dice(i, 8, 99900)) * 0.01)::DECIMAL(9, 2) END AS price,
  DATE '2023-01-01' + dice(i, 9, 730)::INTEGER AS ordered_on,
  TIMESTAMP '2025-01-01' + to_seconds(dice(i, 10, 31536000)) AS updated_at,
  CASE WHEN dice(i, 11, 10) > 2 THEN concat(
    pick(i, 12, ['Leave at door', 'Call first, then ring', 'Gift for Zoë', 'Marked "fragile"', 'Deliver to desk']),
    ' ', dice(i, 13, 1000000)) END AS note
FROM range(getvariable('rows')) AS t(i);

CREATE VIEW nested_orders AS SELECT
  order_id, reference, status,
  {id: customer_id, address: {country: country, city: concat('City ', dice(order_id, 14, 800))}} AS customer,
  [{product: product, quantity: quantity + n::INTEGER, price: price} FOR n IN range(1 + dice(order_id, 15, 2))] AS items,
  ['web', 'gift', 'express'][1:dice(order_id, 16, 4)] AS tags,
  ordered_on, updated_at, note
FROM orders;

-- Each payment is for one order, and an order has none, one or several.
CREATE VIEW payments AS SELECT
  i AS payment_id,
  1000000 + dice(i, 17, getvariable('rows')) AS order_id,
  pick(i, 18, ['card', 'transfer', 'wallet', 'invoice']) AS method,
  (dice(i, 19, 500000) * 0.01)::DECIMAL(9, 2) AS amount,
  TIMESTAMP '2025-01-01' + to_seconds(dice(i, 20, 31536000)) AS paid_at,
  concat('pay-', right(md5(i::VARCHAR), 16)) AS receipt
FROM range(getvariable('rows')) AS t(i);
