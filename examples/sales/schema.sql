CREATE TABLE IF NOT EXISTS stats_sales (
    date_dimension_id  INT NOT NULL,
    place_dimension_id INT NOT NULL,
    orders             INT NOT NULL DEFAULT 0,
    revenue            DECIMAL(14, 2) NOT NULL DEFAULT 0,
    revenue_to_date    DECIMAL(16, 2) NOT NULL DEFAULT 0,
    PRIMARY KEY (date_dimension_id, place_dimension_id)
);
