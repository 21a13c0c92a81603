// What start-up is measured against.
process.exit();
