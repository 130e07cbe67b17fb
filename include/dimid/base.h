/* What every part of libdimid shares: results, errors and text. */
#ifndef DIMID_BASE_H
#define DIMID_BASE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DIMID_API __attribute__((visibility("default")))

typedef enum dimid_status {
    DIMID_OK = 0,
    DIMID_USAGE = 1,     /* a wrong argument, option, configuration or table definition */
    DIMID_BAD_DATA = 2,  /* a key, row or file that cannot be stored as it is */
    DIMID_NOT_FOUND = 3, /* a lookup found nothing */
    DIMID_RETRY = 4,     /* a server is away or busy: the same call may work later */
    DIMID_DENIED = 5,    /* a wrong token, password or certificate, or a missing grant */
    DIMID_CONFLICT = 6,  /* the ledger holds a load that this one may not repeat */
    DIMID_CANCELLED = 7,
    DIMID_FAILED = 8 /* anything else, such as a full disk or no memory */
} dimid_status;

/* Calls that can fail take one of these last, and fill it only when they do. It is never NULL. */
typedef struct dimid_error {
    dimid_status status;
    char message[1024]; /* one line of UTF-8 without control characters */
} dimid_error;

/* Borrowed bytes, not terminated. A NULL `data` stands for SQL's NULL. */
typedef struct dimid_text {
    const char *data;
    size_t size;
} dimid_text;

/* The release of the library, such as "0.1.0". */
DIMID_API const char *dimid_version(void);

#ifdef __cplusplus
}
#endif

#endif
