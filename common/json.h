/* Writing JSON. */
#pragma once

#include "common/buf.h"

/* Appends a quoted string, or null. Invalid UTF-8 becomes U+FFFD. */
void json_string(struct buf *out, dimid_text text);
