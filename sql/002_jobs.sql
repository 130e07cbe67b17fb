-- What jobs remember. `target` is a table, and `measure` one of its columns.

-- The days that were published. A fact table cannot tell, as other jobs' rows hold a default 0.
CREATE TABLE IF NOT EXISTS dimid_days (
    target  VARCHAR(64) NOT NULL,
    measure VARCHAR(64) NOT NULL,
    day     DATE NOT NULL,
    events  BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (target, measure, day)
) ENGINE = InnoDB COLLATE = utf8mb4_nopad_bin;

-- The first day of a running total that was taken over. Any other total starts from zero.
CREATE TABLE IF NOT EXISTS dimid_openings (
    target  VARCHAR(64) NOT NULL,
    measure VARCHAR(64) NOT NULL,
    day     DATE NOT NULL,
    PRIMARY KEY (target, measure)
) ENGINE = InnoDB COLLATE = utf8mb4_nopad_bin;

-- Each key's total as that day begins. `ids` is the key, such as {"platform_dimension_id": 2}.
CREATE TABLE IF NOT EXISTS dimid_opening_totals (
    id      BIGINT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY,
    target  VARCHAR(64) NOT NULL,
    measure VARCHAR(64) NOT NULL,
    ids     JSON NOT NULL,
    total   DECIMAL(65, 20) NOT NULL,
    KEY measure (target, measure)
) ENGINE = InnoDB COLLATE = utf8mb4_nopad_bin;
