/* Column names that mark a label for rows, such as "PatientId", "order_no" or "site". */
#pragma once

/* Both take UTF-8. The first is true of "id" and "*_id" only. */
bool dt_is_named_id(const char *name);
bool dt_is_named_as_row_label(const char *name);
