package io.saltpan.internal.schema;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.cql.Row;
import com.datastax.oss.driver.api.core.cql.SimpleStatement;
import com.datastax.oss.driver.api.core.servererrors.InvalidQueryException;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Finds out whether a session's role has UNMASK on a table, without reading a row.
 *
 * <p>CQL has no statement for that, nor one that names the current role. But a query that restricts
 * a masked column needs UNMASK or SELECT_MASKED, and LIST tells those two apart.
 */
record UnmaskPermission(CqlSession session, TableSchema schema) {
  /** Each role costs up to four requests. With more roles than this, the answer is "masked". */
  private static final int MOST_ROLES_TO_ASK_ABOUT = 200;

  /** Whether the role can read the table, and gets masks. True where that cannot be told. */
  boolean readsMasked(Set<String> masked) {
    Optional<Column> restricted =
        schema.columns().stream()
            .filter(column -> masked.contains(column.name()) && canBeRestricted(column))
            .findFirst();
    try {
      run(query(restricted));
    } catch (UnauthorizedException e) {
      if (!ServerRefusal.isDenial(e)) {
        throw e;
      }
      return !ServerRefusal.says(e, "has no SELECT permission");
    } catch (InvalidQueryException e) {
      // A guardrail may forbid filtering, and the null is invalid. Permissions come before both.
      boolean authorized = ServerRefusal.isGuardrail(e) || ServerRefusal.says(e, "null value");
      return !isGranted(authorized && restricted.isPresent());
    }
    return !isGranted(restricted.isPresent());
  }

  private static boolean canBeRestricted(Column column) {
    return !(column.type() instanceof UserDefinedType) || column.isFrozen();
  }

  private String query(Optional<Column> restricted) {
    return restricted
        .filter(column -> !schema.partitionKey().contains(column))
        .map(column -> " AND " + column.cql() + (column.isOpenCollection() ? " CONTAINS" : " ="))
        .map(test -> ServerProbes.selectNothing(schema, test + " null") + " ALLOW FILTERING")
        .orElseGet(() -> ServerProbes.selectNothing(schema, ""));
  }

  /**
   * Whether LIST shows that the role has UNMASK.
   *
   * @param mayRestrict whether the role is known to have UNMASK or SELECT_MASKED
   */
  private boolean isGranted(boolean mayRestrict) {
    try {
      return isGrantedToListerOfAllRoles(run("LIST ALL PERMISSIONS" + onTable()), mayRestrict);
    } catch (UnauthorizedException e) {
      if (!ServerRefusal.isDenial(e)) {
        throw e;
      }
      // Without authentication there are no permissions, and everybody sees the values.
      return ServerRefusal.says(e, "not anonymous") || isGrantedToOrdinaryRole();
    } catch (InvalidQueryException e) {
      // An authorizer need not support LIST. The default one does not, and permits everything.
      return ServerRefusal.says(e, "AllowAllAuthorizer");
    }
  }

  /** To an ordinary role, LIST ROLES shows only itself and the roles that it inherits from. */
  private boolean isGrantedToOrdinaryRole() {
    return run("LIST ROLES").stream()
        .limit(MOST_ROLES_TO_ASK_ABOUT)
        .anyMatch(role -> has(role, "UNMASK" + onTable()));
  }

  /**
   * The session is a superuser's, or that of some role with DESCRIBE on all roles. So it has UNMASK
   * for certain only if every role that it could be has it.
   */
  private boolean isGrantedToListerOfAllRoles(List<Row> grants, boolean mayRestrict) {
    if (mayRestrict && holders(grants, "UNMASK").containsAll(holders(grants, "SELECT_MASKED"))) {
      return true;
    }
    if (run("LIST DESCRIBE ON ALL ROLES").isEmpty()) {
      return true;
    }
    List<Row> roles =
        run("LIST ROLES").stream()
            .filter(role -> role.getBoolean("login") && !role.getBoolean("super"))
            .toList();
    String knownToHave = (mayRestrict ? "SELECT_MASKED" : "SELECT") + onTable();
    return roles.size() <= MOST_ROLES_TO_ASK_ABOUT
        && roles.stream()
            .filter(role -> has(role, "DESCRIBE ON ALL ROLES") && has(role, knownToHave))
            .allMatch(role -> has(role, "UNMASK" + onTable()) || inheritsSuperuser(role));
  }

  private static Set<String> holders(List<Row> grants, String permission) {
    return grants.stream()
        .filter(grant -> permission.equals(grant.getString("permission")))
        .map(UnmaskPermission::name)
        .collect(toSet());
  }

  /** LIST includes what a role inherits, and what is granted on the keyspace or on all of them. */
  private boolean has(Row role, String permission) {
    return !run("LIST " + permission + " OF " + TableName.quote(name(role))).isEmpty();
  }

  private boolean inheritsSuperuser(Row role) {
    return run("LIST ROLES OF " + TableName.quote(name(role))).stream()
        .anyMatch(inherited -> inherited.getBoolean("super"));
  }

  private static String name(Row role) {
    return requireNonNull(role.getString("role"));
  }

  private String onTable() {
    return " ON TABLE " + schema.name().cql();
  }

  private List<Row> run(String cql) {
    return NodeRace.execute(session, SimpleStatement.newInstance(cql));
  }
}
