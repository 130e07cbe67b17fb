/** Finds the id of a dimension's member, whose key parts are joined by tabs. */
public interface Ids {
    int find(String dimension, String key) throws Exception;
}
