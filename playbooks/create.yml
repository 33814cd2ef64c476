---
- name: Create or update each Rancher cluster
  # A slice of an AWX job may hold none of the group's hosts, and then has nothing to do.
  hosts: >-
    {{ 'rancher_clusters' if groups.get('rancher_clusters') or ('rancher_clusters' in groups and rancher_cluster is undefined)
       else 'localhost' }}
  gather_facts: false
  become: false
  strategy: ansible.builtin.linear
  vars:
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check, plan and apply
      block:
        - name: Check the variables
          ansible.builtin.import_tasks: tasks/variables.yml

        - name: Run the preflight
          ansible.builtin.import_role:
            name: drover.rancher.preflight

        - name: Create or update the cluster
          ansible.builtin.import_role:
            name: drover.rancher.cluster
          vars:
            cluster_state: present
            cluster_stage: plan

        - name: Plan the cluster's own nodes and clone their VMs
          when: cluster_result.own_nodes is defined
          ansible.builtin.include_tasks: tasks/own_nodes_plan.yml

        - name: Note how far the cluster has come
          ansible.builtin.set_fact:
            __finished: "{{ cluster_result.own_nodes is not defined }}"
      always:
        - name: Report the outcome
          ansible.builtin.import_tasks: tasks/report.yml

# The other plays are for pools of a group or of vms. A cluster ends each of its plays by naming the hosts of the next
# ones in the fact __own_next, so one that has failed, or has only pools with a count, gives them none.
- name: Prepare and check the nodes
  hosts: "{{ __own_hosts_and_bystanders }}"
  gather_facts: false
  become: true
  strategy: ansible.builtin.linear
  vars:
    __own_play: prepare
  vars_files: [vars/own_nodes.yml, vars/on_a_node.yml]
  tasks:
    - name: Prepare and check the node
      when: __own_is_called | bool
      ansible.builtin.include_tasks: tasks/own_nodes_prepare.yml

- name: Make each custom cluster
  hosts: "{{ __own_hosts }}"
  gather_facts: false
  become: false
  vars:
    __own_play: cluster
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  vars_files: [vars/own_nodes.yml]
  tasks:
    - name: Make the cluster and report it
      block:
        - name: Make the custom cluster
          ansible.builtin.include_tasks: tasks/own_nodes_cluster.yml
      always:
        - name: Report the outcome
          ansible.builtin.import_tasks: tasks/report.yml

- name: Register the nodes
  hosts: "{{ __own_hosts_and_bystanders }}"
  gather_facts: false
  become: true
  strategy: ansible.builtin.linear
  vars:
    __own_play: register
  vars_files: [vars/own_nodes.yml, vars/on_a_node.yml]
  tasks:
    - name: Register the node
      when: __own_is_called | bool
      ansible.builtin.include_tasks: tasks/own_nodes_register.yml

- name: Replace or restart VMs, one at a time
  hosts: "{{ __own_hosts }}"
  gather_facts: false
  become: true
  serial: 1
  strategy: ansible.builtin.linear
  vars:
    __own_play: turn
  vars_files: [vars/own_nodes.yml, vars/on_a_node.yml]
  tasks:
    # Rescued, because Ansible ends the whole playbook when a batch fails, and other clusters have their turns to come.
    - name: Take this VM's turn, unless a node of its cluster has failed
      when: __own_unregistered | length == 0 and __own_turns_behind | first == inventory_hostname
      block:
        - name: Replace or restart the VM
          ansible.builtin.include_tasks: tasks/own_nodes_turn.yml
      rescue:
        - name: Leave the other VMs of this cluster as they are
          ansible.builtin.debug:
            msg: "{{ inventory_hostname }} failed, so no other VM of {{ __own.result.name }} is touched."

- name: Finish each custom cluster
  hosts: "{{ __own_hosts }}"
  gather_facts: false
  become: false
  vars:
    __own_play: finish
    ansible_connection: local
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  vars_files: [vars/own_nodes.yml]
  tasks:
    - name: Finish the cluster and report it
      block:
        - name: Finish the custom cluster
          ansible.builtin.include_tasks: tasks/own_nodes_finish.yml

        - name: Note how far the cluster has come
          ansible.builtin.set_fact:
            __finished: true
      always:
        - name: Report the outcome
          ansible.builtin.import_tasks: tasks/report.yml

- name: Close the nodes' firewalls to the hosts that were removed
  hosts: "{{ __own_hosts }}"
  gather_facts: false
  become: true
  strategy: ansible.builtin.linear
  vars:
    __own_play: close
  vars_files: [vars/own_nodes.yml, vars/on_a_node.yml]
  tasks:
    - name: Prepare the node once more
      ansible.builtin.include_role:
        name: drover.rancher.node
      vars:
        node_peers_absent: "{{ hostvars[__own_cluster].cluster_result.departed }}"
