CREATE TABLE stock (id int PRIMARY KEY, n int NOT NULL);
CREATE TABLE orders (id serial PRIMARY KEY, item int NOT NULL);
INSERT INTO stock VALUES (1, 1);
