CREATE TABLE customers (id int PRIMARY KEY);
CREATE TABLE invoices (customer int REFERENCES customers, night date NOT NULL);
CREATE TABLE billed (night date PRIMARY KEY);
INSERT INTO customers VALUES (1), (2), (3);
