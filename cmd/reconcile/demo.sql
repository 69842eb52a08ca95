ATTACH 'shop.db' AS shop;
ATTACH 'warehouse.db' AS warehouse;

CREATE TABLE shop.orders (id INTEGER PRIMARY KEY, customer TEXT NOT NULL, total DECIMAL(10, 2), status TEXT, placed DATE);
CREATE TABLE warehouse.orders (id INTEGER PRIMARY KEY, customer TEXT NOT NULL, total DECIMAL(10, 2), status TEXT, placed DATE);

WITH RECURSIVE ids (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 10000)
INSERT INTO shop.orders
SELECT id, 'customer-' || (100 + id * 37 % 900), (1000 + id * 7919 % 9000) / 100.0,
       iif(id % 3 = 0, 'shipped', 'paid'), date('2026-01-01', (id / 40) || ' days')
FROM ids;

-- The copy lost three orders, and missed the later changes to three others.
INSERT INTO warehouse.orders SELECT * FROM shop.orders WHERE id NOT IN (1042, 7311, 9998);
UPDATE shop.orders SET status = 'refunded' WHERE id IN (512, 4096);
UPDATE shop.orders SET total = 9.75 WHERE id = 6200;
