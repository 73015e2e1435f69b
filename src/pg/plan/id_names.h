/* Column names that mark a label for rows, such as "PatientId", "order_no" or "site". */
#pragma once

/* How strongly a name says that its column labels the rows, weakest first. */
typedef enum DtNameEvidence {
    DT_NAMED_ORDINARILY,
    DT_NAME_ENDS_IN_ID, /* "jobid", but also "totalpaid" */
    DT_NAMED_AS_LABEL,
    DT_NAMED_ID /* "id" or "*_id" */
} DtNameEvidence;

/* Takes UTF-8. */
DtNameEvidence dt_name_evidence(const char *name);
