/** Says at the end of a test run why the tests that need PostgreSQL were skipped. */
export function teardown() {
  if (!process.env.CADRE_TEST_POSTGRES)
    console.log("Tests that need PostgreSQL are skipped. To run them, set CADRE_TEST_POSTGRES to its URL.");
}
