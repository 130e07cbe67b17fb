-- The tables that dashboards read, and dimid's own. `dimid init` runs each statement, which ends
-- with a semicolon at the end of a line. A migration may be interrupted and run again, and it
-- leaves the tables of an adopted warehouse as they are.
--
-- utf8mb4_nopad_bin compares bytes. On MySQL dimid puts in its name there, utf8mb4_0900_bin.

CREATE TABLE IF NOT EXISTS dimension_platform (
    id            INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    platform_name VARCHAR(45) NOT NULL,
    UNIQUE KEY natural_key (platform_name)
) ENGINE = InnoDB COLLATE = utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS dimension_browser (
    id              INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    browser_name    VARCHAR(45) NOT NULL,
    browser_version VARCHAR(255) NOT NULL,
    UNIQUE KEY natural_key (browser_name, browser_version)
) ENGINE = InnoDB COLLATE = utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS dimension_date (
    id       INT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    year     INT NOT NULL,
    season   INT NOT NULL,
    month    INT NOT NULL,
    week     INT NOT NULL,
    day      INT NOT NULL,
    calendar DATE NOT NULL,
    type     ENUM ('year', 'season', 'month', 'week', 'day') NOT NULL,
    UNIQUE KEY natural_key (calendar, type)
) ENGINE = InnoDB COLLATE = utf8mb4_nopad_bin;

-- Facts have no foreign keys: a load checks each id once, where the server would for every row.
CREATE TABLE IF NOT EXISTS stats_user (
    platform_dimension_id INT NOT NULL,
    date_dimension_id     INT NOT NULL,
    active_users          INT NOT NULL DEFAULT 0,
    new_install_users     INT NOT NULL DEFAULT 0,
    total_install_users   INT NOT NULL DEFAULT 0,
    created               DATE,
    PRIMARY KEY (platform_dimension_id, date_dimension_id)
) ENGINE = InnoDB COLLATE = utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS stats_device_browser (
    platform_dimension_id INT NOT NULL,
    date_dimension_id     INT NOT NULL,
    browser_dimension_id  INT NOT NULL,
    active_users          INT NOT NULL DEFAULT 0,
    new_install_users     INT NOT NULL DEFAULT 0,
    total_install_users   INT NOT NULL DEFAULT 0,
    created               DATE,
    PRIMARY KEY (platform_dimension_id, date_dimension_id, browser_dimension_id)
) ENGINE = InnoDB COLLATE = utf8mb4_nopad_bin;

CREATE TABLE IF NOT EXISTS app_first_seen (
    day         DATE NOT NULL,
    app_token   VARCHAR(255) NOT NULL,
    user_id     VARCHAR(255) NOT NULL,
    version     VARCHAR(255),
    channel     VARCHAR(255),
    city        VARCHAR(255),
    commit_time BIGINT,
    PRIMARY KEY (day, app_token, user_id)
) ENGINE = InnoDB COLLATE = utf8mb4_nopad_bin;

-- The ledger. A load's transaction starts by inserting its row.
CREATE TABLE IF NOT EXISTS dimid_loads (
    id          VARBINARY(255) NOT NULL PRIMARY KEY,
    fingerprint BINARY(16) NOT NULL,
    nonce       BINARY(16) NOT NULL,
    target      TEXT NOT NULL,
    row_count   BIGINT UNSIGNED NOT NULL,
    loaded_at   DATETIME(6) NOT NULL COMMENT 'UTC',
    KEY fingerprint (fingerprint)
) ENGINE = InnoDB COLLATE = utf8mb4_nopad_bin;

-- Transactions take turns on a row.
CREATE TABLE IF NOT EXISTS dimid_locks (
    name VARBINARY(255) NOT NULL PRIMARY KEY
) ENGINE = InnoDB;

-- One row, which `dimid init` writes when this migration is complete.
CREATE TABLE IF NOT EXISTS dimid_warehouse (
    warehouse_id   CHAR(32) NOT NULL PRIMARY KEY,
    schema_version INT NOT NULL
) ENGINE = InnoDB COLLATE = utf8mb4_nopad_bin;
