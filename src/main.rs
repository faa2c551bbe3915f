mod document;
mod report;
mod skill;

fn main() {}
