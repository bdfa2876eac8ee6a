goal: Announce to the team that the office Wi-Fi will be off on Friday from 18:00 to 20:00 for an upgrade.
