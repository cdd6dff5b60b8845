// Prints all the tables, one benchmark after another: npx tsx bench/knowledge/all.ts
for (const name of ["recall", "languages", "two-hop", "growth"]) await import(`./${name}.js`);
