package dimid.hadoop;

/**
 * One row, with its values in the order of the job file's {@code columns}.
 *
 * <p>A value may be null, text, a number, a boolean, bytes, a date or a time, plain or as a
 * Writable.
 */
public final class DimidRecord {
  final String jobFile;
  final Object[] values;

  private DimidRecord(String jobFile, Object[] values) {
    this.jobFile = jobFile;
    this.values = values;
  }

  /** A row for the only table or job file. */
  public static DimidRecord of(Object... values) {
    return new DimidRecord(null, values);
  }

  /** A row for one of the job files, named as in {@link DimidOutputFormat#setJobFiles}. */
  public static DimidRecord forJob(String jobFile, Object... values) {
    return new DimidRecord(jobFile, values);
  }
}
